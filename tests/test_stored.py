"""What version 0.1.0 stored still opens, and what is stored now does not depend on the layout."""

import io
import json
import pickle
import subprocess
import sys

import joblib
import numpy as np
import pytest
import samples
from numpy.testing import assert_allclose, assert_equal
from samples import STORED
from scipy import sparse
from sklearn.base import clone

import lasso_witness as lw

VALUES = json.loads((STORED / "results.json").read_text(encoding="utf-8"))
PLOTS = {
    "lasso": ["dual", "coefficients"],
    "lasso_path": ["path"],
    "coefficient_ranges": ["ranges"],
    "witness": ["dual", "coefficients"],
    "logistic_witness": ["dual", "coefficients"],
    "recovery_window": ["window"],
    "homotopy": ["path"],
    "constrained_lasso": ["coefficients"],
    "basis_pursuit": ["dual", "coefficients"],
    "proximal_newton": ["dual", "coefficients"],
    "fista": ["convergence", "coefficients"],
    "diagnose": ["conditions"],
    "lecture_chain": ["chain"],
    "phase_transition": ["recovery_curves"],
    "Lasso": ["coefficients"],
    "LassoCV": ["coefficients"],
}

# scikit-learn warns whenever its own version differs from the one that stored an estimator.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture
def old():
    return pickle.loads((STORED / "results.pickle").read_bytes())


@pytest.fixture(scope="module")
def others():
    return joblib.load(STORED / "others.joblib")


def assert_holds(value, expected, place):
    if isinstance(expected, dict):
        for name, part in expected.items():
            assert_holds(getattr(value, name), part, f"{place}.{name}")
    elif isinstance(expected, list):
        for index, (item, part) in enumerate(zip(value, expected, strict=True)):
            assert_holds(item, part, f"{place}[{index}]")
    elif isinstance(expected, str):
        assert value == expected, place
    else:
        assert_equal(value, expected, err_msg=place)  # to which NaN equals NaN


def fresh_process(code):
    done = subprocess.run([sys.executable, "-c", code], cwd=STORED, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import pickle; print(pickle.load(open('results.pickle', 'rb'))['lasso'])", "proved"),
        ("import joblib; print(joblib.load('others.joblib')['objects']['Huber'])", "delta=1.5"),
        # This names a class three folders deep before anything has imported the package.
        (
            "import pickle;"
            r"print(pickle.loads(b'classo_witness._foundations.bounds.chain\nLink\n.'))",
            "lasso_witness.bounds.Link",
        ),
    ],
    ids=["pickle", "joblib", "deep"],
)
def test_a_process_that_never_imported_the_package_opens_old_files(code, expected):
    assert expected in fresh_process(code)


def test_searching_all_modules_loads_nothing():
    code = """
import importlib.util, inspect, pickle, sys
import lasso_witness
for name, module in list(sys.modules.items()):
    if name.startswith("lasso_witness."):
        assert importlib.util.find_spec(name).name == name
        assert not hasattr(module, "anything")
        inspect.getmembers(module)
inspect.stack()
pickle.whichmodule(..., "anything")
print("numpy" in sys.modules)
"""
    assert fresh_process(code) == "False\n"


@pytest.mark.parametrize("name", VALUES)
def test_every_stored_value_is_there(old, name):
    assert_holds(old[name], VALUES[name], name)


def test_old_objects_print_and_can_be_stored_again(old, others):
    for value in [*old.values(), *others["objects"].values()]:
        assert repr(pickle.loads(pickle.dumps(value))) == repr(value)
        if hasattr(value, "_table"):
            assert repr(value).split()[0] in value._repr_html_()


@pytest.mark.parametrize("name", PLOTS)
def test_old_results_can_be_drawn(old, name):
    for plot in PLOTS[name]:
        ax = getattr(lw.plot, plot)(old[name])
        assert ax.has_data()
        assert np.isfinite(ax.axis()).all()


def test_old_results_still_work(old, others):
    fit, path, homotopy = old["lasso"], old["lasso_path"], old["homotopy"]
    assert fit.support.tolist() == [0, 1, 3]
    assert_allclose(path[1].coef, fit.coef)
    assert_allclose(path[1].dual, fit.dual)
    assert [each.certificate.status for each in path] == ["proved"] * 3
    assert [each.unique for each in others["objects"]["tied path"].certificates] == [True, False]
    assert_allclose(homotopy.at(0.3), old["witness"].coef)
    assert_allclose(homotopy.at_radius(2.0), old["constrained_lasso"].coef)
    assert 0.3 in old["recovery_window"]
    assert old["witness"].signs_recovered
    assert not old["logistic_witness"].signs_recovered
    assert old["coefficient_ranges"].names(old["coefficient_ranges"].sometimes) == ["a", "f"]
    assert [row["n"] for row in old["phase_transition"]] == VALUES["phase_transition"]["n"]


@pytest.mark.parametrize("name", ["Lasso", "LassoCV"])
def test_old_estimators_predict_and_fit_again(old, name):
    model, stored, (X, y, _) = old[name], VALUES[name], samples.data()
    assert_allclose(model.predict(X), X.to_numpy() @ stored["coef_"] + stored["intercept_"])
    new = type(model)(**{key: stored[key] for key in model.get_params() if key in stored})
    assert_equal(clone(model).fit(X, y).coef_, new.fit(X, y).coef_)
    assert_equal(model.fit(X, y).coef_, new.coef_)


def test_the_other_old_objects_are_like_new_ones(others):
    new = samples.others()
    assert {name: type(value) for name, value in others["objects"].items()} == {
        name: type(value) for name, value in new.items()
    }
    for name in ("AR1", "Equicorrelated", "Squared", "Logistic", "Poisson", "Huber"):
        assert others["objects"][name] == new[name]
    assert_equal(others["objects"]["Dataset"].X, new["Dataset"].X)


@pytest.mark.parametrize("name", samples.designs())
def test_old_designs_draw_and_run_experiments(others, name):
    both = others["objects"][name], samples.designs()[name]
    rows = [sparse.csr_array(design.draw(6, [1.0], rng=0).X).toarray() for design in both]
    assert_allclose(*rows)
    runs = [lw.recovery_probability(d, [1.0], n=12, noise=0.5, trials=50, rng=0) for d in both]
    assert runs[0].probability == pytest.approx(runs[1].probability)


def test_old_references_to_classes_and_functions_find_todays(others):
    today = samples.public_objects()
    assert others["names"] == {name: today[name] for name in others["names"]}


class Recorder(pickle.Unpickler):
    def __init__(self, value):
        super().__init__(io.BytesIO(pickle.dumps(value)))
        self.named = set()

    def find_class(self, module, name):
        self.named.add(f"{module}.{name}")
        return super().find_class(module, name)


def test_new_pickles_name_no_private_module():
    X, y, _ = samples.data()
    classes = [value for value in samples.public_objects().values() if isinstance(value, type)]
    models = [lw.estimators.Lasso(0.3).fit(X, y), lw.estimators.LassoCV(alphas=5).fit(X, y)]
    recorder = Recorder([classes, models, samples.results(), samples.others()])
    recorder.load()
    assert "lasso_witness.Fit" in recorder.named
    ours = [name for name in recorder.named if name.startswith("lasso_witness")]
    assert [name for name in ours if "._" in name] == []
