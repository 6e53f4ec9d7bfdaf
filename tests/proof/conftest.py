import numpy as np
import pytest


@pytest.fixture
def quiet_arithmetic():
    """Let overflows and NaNs pass without a warning, as the public functions do for the proof."""
    with np.errstate(all="ignore"):
        yield
