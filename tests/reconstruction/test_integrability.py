import numpy as np
import pytest

from trilume.core.arrays import unit
from trilume.core.reconstruction import curl


def test_a_surface_has_no_curl(hills):
    assert np.abs(curl(hills.normals)[1:-1, 1:-1]).max() < 1e-3


def test_a_swirl_has_twice_its_rate_of_turning():
    down, right = 0.001 * (np.indices((5, 5)) - 2)
    assert np.abs(curl(unit(np.dstack([down, right, np.ones((5, 5))])))) == pytest.approx(0.002, rel=1e-3)
