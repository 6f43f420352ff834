import numpy as np
import pytest

from atypicality.detectors import DETECTORS, named


@pytest.fixture(params=DETECTORS)
def kind(request):
    """Each detector's class in turn."""
    return named(request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(0)
