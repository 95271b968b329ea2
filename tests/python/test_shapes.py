"""Shapes of problem that have an algorithm of their own, against brute force."""

import numpy as np
import orrery
import pytest
import scipy.linalg
import scipy.optimize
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


@pytest.mark.parametrize("size", [0.01, 1, 40])
@pytest.mark.parametrize("kind", ["hermitian", "lossy", "degenerate", "defective"])
def test_three_coupled_components(kind, size):
    random = np.random.default_rng(2)
    a = random.normal(size=(3, 3)) + 1j * random.normal(size=(3, 3))
    v = (
        size
        * {
            "hermitian": a + a.conj().T,
            "lossy": a + a.conj().T - 0.1j * a @ a.conj().T,
            "degenerate": np.outer(a[0], a[0].conj()),
            "defective": np.eye(3, k=1) + 0j,
        }[kind]
    )
    setup = {
        "points": [4],
        "lengths": [1],
        "components": 3,
        "initial": np.outer(a[1], np.ones(4)),
        "potential": v.tolist(),
    }
    r = orrery.run(model="gross-pitaevskii", setup=setup | {"duration": 1, "dt": 1, "saves": 1}, accept=["step"])
    assert_allclose(r["field"][-1, 0, :, 0], scipy.linalg.expm(-1j * v) @ a[1], rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize("shape", [(5000,), (3, 1500), (1500, 3), (37, 64), (1, 700), (9, 11, 130)])
@pytest.mark.parametrize("function", ["", "sin"])
@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_a_stencil(shape, function, precision):
    u = np.random.default_rng(3).random(shape)
    terms = " + ".join(f"{function}(u_before{axis}) + 0.5*u_after{axis}" for axis in range(len(shape)))
    setup = {"array": [{"name": "u", "data": u}], "formula": {"u": f"(u + {terms})/4"}, "steps": 3}
    found = orrery.run(model="custom-kernel", setup=setup, precision=precision)["u"][-1]
    for _ in range(3):
        u = (
            u
            + sum((np.sin if function else np.array)(np.roll(u, 1, k)) + 0.5 * np.roll(u, -1, k) for k in range(u.ndim))
        ) / 4
    assert_allclose(found, u, rtol=20 * np.finfo(precision).eps)


@pytest.mark.parametrize("columns", [8, 9, 31, 32, 33, 65, 100])
def test_a_dense_assignment_of_any_width(columns):
    random = np.random.default_rng(columns)
    for costs in (
        random.random((columns, columns)),
        random.integers(0, 4, (columns - 3, columns)),
        1 - np.eye(columns),
    ):
        best = costs[scipy.optimize.linear_sum_assignment(costs)].sum()
        assert orrery.run(model="assignment", setup={"costs": costs})["total"] == pytest.approx(best)
