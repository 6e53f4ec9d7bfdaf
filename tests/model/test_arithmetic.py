import inspect
import threading
from dataclasses import dataclass

import numpy as np
import pytest
from modes import FLUSHING, MODES, ROUNDING, current_bits, mode, needs_x86_linux
from scipy import sparse

from lasso_witness._model import arithmetic
from lasso_witness._model.arithmetic import require_standard_arithmetic, standard_arithmetic

pytestmark = needs_x86_linux

SUBNORMAL = 5e-311


@dataclass
class Holder:
    value: object


@standard_arithmetic
def divide(top: float, bottom: float = 1.0) -> float:
    """Divide."""
    return top / bottom


@pytest.mark.parametrize("name", MODES)
def test_the_probe_names_each_mode(name):
    require_standard_arithmetic()
    cause = "-ffast-math" if name in FLUSHING else name
    with mode(name), pytest.raises(FloatingPointError, match=cause):
        require_standard_arithmetic()


@pytest.mark.parametrize("name", MODES)
def test_a_call_runs_in_the_standard_mode_and_restores_the_callers(name):
    with mode(name):
        inside = standard_arithmetic(current_bits)()
        # To nearest, a third rounds down and a tenth rounds up.
        quotients = divide(1.0, 3.0), divide(1.0, 10.0)
        with pytest.raises(ZeroDivisionError):
            divide(1.0, 0.0)
        after = current_bits()
    assert (inside, after) == (0, MODES[name])
    assert quotients == (1 / 3, 0.1)


@pytest.mark.parametrize("name", FLUSHING)
@pytest.mark.parametrize(
    "answer",
    [
        -SUBNORMAL,
        Holder(np.array([0.0, 1.0, SUBNORMAL])),
        Holder((Holder(SUBNORMAL),)),
        Holder({"coef": sparse.csr_array([[0.0, SUBNORMAL]])}),
    ],
)
def test_a_caller_who_flushes_is_never_handed_a_subnormal(name, answer):
    with mode(name), pytest.raises(FloatingPointError, match="would read as 0"):
        standard_arithmetic(lambda: answer)()


@pytest.mark.parametrize("name", ROUNDING)
def test_a_caller_who_only_rounds_differently_gets_the_subnormal(name):
    with mode(name):
        answer = divide(SUBNORMAL)
    assert answer == SUBNORMAL


@pytest.mark.parametrize("name", MODES)
def test_a_platform_that_cannot_switch_gives_no_answer(name, monkeypatch):
    monkeypatch.setattr(arithmetic, "_c_environment", lambda: None)
    with mode(name), pytest.raises(FloatingPointError, match="Nothing can be proved"):
        divide(1.0)


def test_each_thread_is_checked_for_itself():
    answers = []

    def work():
        with mode("upward"):
            answers.append(divide(1.0, 3.0))

    divide(1.0)
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    assert answers == [1 / 3]


def test_numpys_error_settings_do_not_reach_the_call():
    with np.errstate(all="raise"):
        assert divide(np.float64(1e300), np.float64(1e-300)) == np.inf
        assert np.geterr()["over"] == "raise"


def test_the_signature_and_docstring_survive():
    assert str(inspect.signature(divide)) == "(top: float, bottom: float = 1.0) -> float"
    assert (divide.__name__, divide.__doc__) == ("divide", "Divide.")
