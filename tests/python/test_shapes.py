"""Shapes of problem that have an algorithm of their own, against brute force."""

import numpy as np
import orrery
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::orrery.OrreryWarning")


def normalised(windows):
    centred = windows - windows.mean(-1, keepdims=True)
    centred -= centred.mean(-1, keepdims=True)
    with np.errstate(invalid="ignore"):
        return np.where(np.ptp(windows, axis=-1, keepdims=True) == 0, 0, centred / centred.std(-1, keepdims=True))


@pytest.mark.parametrize("m", [5, 37, 256, 1000])
@pytest.mark.parametrize("kind", ["walk", "offset", "burst", "gaps"])
def test_a_search(kind, m):
    random = np.random.default_rng(m)
    x = np.cumsum(random.normal(size=9001)) + (1e8 if kind == "offset" else 0)
    if kind == "burst":
        x[3000:3010] *= 1e9
        x[5000:7000] *= 1e-7
    if kind == "gaps":
        x[[0, 4000, 9000]], x[6000:7200] = np.nan, 3
    query = x[1500 : 1500 + m].copy()
    wanted = np.linalg.norm(normalised(sliding_window_view(x, m)) - normalised(query), axis=1)
    found = orrery.run(model="matrix-profile", setup={"series": x, "reference": query, "window": m})
    assert found["reference_index"][0] == 1500
    assert_array_equal(np.isfinite(found["profile"]), np.isfinite(wanted))
    assert_allclose(found["profile"][np.isfinite(wanted)], wanted[np.isfinite(wanted)], atol=1e-6)


@pytest.mark.parametrize("p", [1, 2, 3, np.inf])
@pytest.mark.parametrize("offset", [0, 1e7])
def test_step_functions_on_one_grid(p, offset):
    random = np.random.default_rng(1)
    times, values = np.cumsum(np.append(0, random.random(53))), offset + random.normal(size=(75, 54))
    values[1], values[:, -1] = values[0] + 1e-6 * random.normal(size=54), 0
    table = np.column_stack([np.repeat(np.arange(75), 54), np.tile(times, 75), values.ravel()])
    differences = abs(values[:, None, :-1] - values[None, :, :-1])
    wanted = differences.max(-1) if p == np.inf else (differences**p @ np.diff(times)) ** (1 / p)
    r = orrery.run(model="step-functions", setup={"functions": [{"table": table}], "p": p})
    assert_allclose(r["distance"], wanted, rtol=1e-10)
