"""Linear filters that run on matrices, against a textbook filter and against the compiled ones. Ragged results."""

import os
from pathlib import Path

import h5py
import numpy as np
import orrery
import pytest
from conftest import STAND_IN, shell
from numpy.testing import assert_allclose, assert_array_equal

os.environ.update(STAND_IN)
pytestmark = pytest.mark.filterwarnings("ignore::orrery.OrreryWarning")


def random_system(seed, n, m, steps, tracks=1, gaps=0.0):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(n, n)), random.normal(size=(m, m))
    z = 3 * random.normal(size=(tracks, steps, m))
    z[random.random(z.shape) < gaps] = np.nan
    z[:, random.random(steps) < gaps] = np.nan
    return {
        "motion": {"type": "linear", "F": 0.9 * np.linalg.qr(random.normal(size=(n, n)))[0], "Q": a @ a.T / n},
        "sensor": {"type": "linear", "H": random.normal(size=(m, n)), "R": b @ b.T / m + np.eye(m)},
        "initial": {"mean": random.normal(size=n), "covariance": 4 * np.eye(n)},
        "measurements": z,
        "smooth": True,
    }


def textbook(setup, z):
    f, q, h, r = setup["motion"]["F"], setup["motion"]["Q"], setup["sensor"]["H"], setup["sensor"]["R"]
    x, p = setup["initial"]["mean"], setup["initial"]["covariance"]
    states, covariances, likelihood = [], [], 0
    for k, row in enumerate(z):
        if k > 0:
            x, p = f @ x, f @ p @ f.T + q
        if (seen := np.isfinite(row)).any():
            s, v = h[seen] @ p @ h[seen].T + r[np.ix_(seen, seen)], row[seen] - h[seen] @ x
            gain = np.linalg.solve(s, h[seen] @ p).T
            x, p = x + gain @ v, p - gain @ s @ gain.T
            p = (p + p.T) / 2
            likelihood -= (v @ np.linalg.solve(s, v) + np.linalg.slogdet(2 * np.pi * s)[1]) / 2
        states.append(x), covariances.append(p)
    smoothed, spreads = [x], [p]
    for x, p in zip(states[-2::-1], covariances[-2::-1], strict=True):
        predicted = f @ p @ f.T + q
        gain = np.linalg.solve(predicted, f @ p).T
        smoothed.insert(0, x + gain @ (smoothed[0] - f @ x))
        spreads.insert(0, p + gain @ (spreads[0] - predicted) @ gain.T)
    return {
        "state": states,
        "std": [np.sqrt(np.diag(p)) for p in covariances],
        "smoothed_state": smoothed,
        "smoothed_std": [np.sqrt(np.diag(p)) for p in spreads],
        "final_covariance": covariances[-1],
        "log_likelihood": likelihood,
    }


@pytest.mark.parametrize(
    ("n", "m", "steps", "gaps", "backend"),
    [
        (4, 2, 700, 0, "cpu"),
        (13, 7, 700, 0, "cpu"),
        (13, 7, 700, 0.003, "cpu"),
        (21, 5, 60, 0.2, "cpu"),
        (3, 70, 40, 0.1, "cpu"),
        (67, 1, 300, 0, "cpu"),
        (131, 33, 12, 0.1, "cpu"),
        (131, 33, 4, 0.1, "vulkan"),
        (70, 9, 4, 0.1, "cuda"),
    ],
)
def test_against_the_textbook(n, m, steps, gaps, backend):
    setup = random_system(n, n, m, steps, 3, gaps)
    r = orrery.run(model="filter", setup=setup, backend=backend)
    assert r.attrs["backend"] == backend
    for b, z in enumerate(setup["measurements"]):
        for name, wanted in textbook(setup, z).items():
            assert_allclose(r[name][b], wanted, rtol=1e-9, atol=1e-9, err_msg=name)


def singular(size, rank, seed):
    root = np.random.default_rng(seed).normal(size=(size, rank))
    return root @ root.T


@pytest.mark.parametrize(
    "changes",
    [
        {"setup.gate_probability": 0.6},
        {"setup.initial.covariance": 1e12 * np.eye(14)},
        {"setup.initial.covariance": singular(14, 3, 1), "setup.motion.Q": singular(14, 2, 2)},
        {"setup.sensor.R": singular(6, 4, 3)},
        {
            "setup.times": np.cumsum(np.arange(30) % 3),
            "setup.motion.Q": [["0.1 + dt*t/30" if i == j else 0 for i in range(14)] for j in range(14)],
        },
        {"setup.truth": np.random.default_rng(4).normal(size=(2, 30, 14))},
        {"setup.store": "summary"},
    ],
    ids=lambda changes: "-".join(changes),
)
def test_against_the_cubature_filter_which_is_exact_for_them(changes):
    setup = random_system(5, 14, 6, 30, 2, 0.1) | {"store": "full"}
    found, wanted = (orrery.run(model="filter", setup=setup | {"method": one}, set=changes) for one in ("kf", "ckf"))
    assert list(found) == list(wanted)
    for name in wanted:
        assert_allclose(found[name], wanted[name], rtol=2e-6, atol=2e-6 * np.nanmax(abs(wanted[name])), err_msg=name)


def test_a_stopped_run_resumes_to_the_same_numbers():
    setup = random_system(6, 40, 10, 300, 40, 0.02)
    whole = orrery.run(model="filter", setup=setup)
    r, stops = orrery.run(model="filter", setup=setup, output="a.h5", max_time=0.02), 0
    while r.attrs["status"] == "interrupted":
        r, stops = orrery.run(model="filter", setup=setup, output="a.h5", resume=True, max_time=0.2), stops + 1
    assert stops > 0
    for name in whole:
        assert_array_equal(r[name], whole[name], name)


@pytest.mark.parametrize(("n", "backend"), [(2, "cpu"), (2, "vulkan"), (20, "cpu")])
def test_ragged_trajectories_in_both_layouts(n, backend):
    random = np.random.default_rng(7)
    labels = random.permutation(np.repeat([5, 3, 9, 1], [600, 1, 12, 300]))
    setup = random_system(8, n, 2, len(labels), gaps=0.05)
    z = setup["measurements"][0]
    setup |= {"measurements": z, "trajectory": labels}
    padded = orrery.run(model="filter", setup=setup, backend=backend)
    rows = orrery.run(model="filter", setup=setup | {"layout": "rows"}, backend=backend, output="rows.h5")
    stored = orrery.run(model="filter", setup=setup, backend=backend, output="padded.h5")
    for b, label in enumerate(padded["label"].astype(int)):
        own = labels == label
        assert (rows["row_trajectory"][own] == b).all()
        for name in ("state", "smoothed_state", "smoothed_std"):
            assert_allclose(rows[name][own], textbook(setup, z[own])[name], atol=1e-9)
            assert_array_equal(padded[name][b, : own.sum()], rows[name][own])
            assert np.isnan(padded[name][b, own.sum() :]).all()
    with h5py.File("padded.h5") as file:
        for name in padded:
            assert_array_equal(stored[name], padded[name], name)
        assert_array_equal(file["results/state"], padded["state"])
    shell("orrery export rows.h5 --view 1 -o plan.csv")


def test_a_file_grows_with_the_rows_and_not_with_the_padding():
    labels = np.repeat(np.arange(1001), [5000] + [10] * 1000)
    setup = random_system(9, 4, 2, len(labels))
    orrery.run(
        model="filter", setup=setup | {"measurements": setup["measurements"][0], "trajectory": labels}, output="a.h5"
    )
    assert Path("a.h5").stat().st_size < 1001 * 5000 * 4 * 8 / 4  # A quarter of `state` alone with its padding.
