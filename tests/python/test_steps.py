"""Any division into steps gives the numbers of a whole run."""

import os
import threading
from pathlib import Path

import numpy as np
import orrery
import pytest
from conftest import STAND_IN
from numpy.testing import assert_allclose, assert_array_equal

os.environ.update(STAND_IN)
pytestmark = pytest.mark.filterwarnings("ignore::orrery.OrreryWarning")
backends = pytest.mark.parametrize("backend", ["cpu", "vulkan", "cuda"])

RADAR = {
    "motion": {"type": "constant-velocity", "noise_density": 0.5},
    "sensor": {"type": "range-bearing", "std": [2, 0.02]},
}
START = {"initial": {"mean": [1000, -5, 500, 3], "std": [10, 2, 10, 2]}}
TRAP = {
    "points": [32, 32],
    "lengths": [14, 14],
    "potential": "(x^2 + y^2)/2 + 0.1*x*sin(t)",
    "nonlinearity": "g*abs2(psi)",
    "initial": "exp(-(x - 0.3)^2/2 - y^2/2)",
    "dt": 1 / 128,
}
HEAT = {"formula": {"u": "u + D*(u_after0 + u_before0 - 2*u)"}}


def plots(random, times, tracks):
    x, y = 1000 - 5 * times + 40 * np.arange(tracks)[:, None], 500 + 3 * times + np.zeros((tracks, 1))
    return np.stack([np.hypot(x, y), np.arctan2(y, x)], -1) + [2, 0.02] * random.normal(size=(*x.shape, 2))


def pieces(random, count):
    cuts = [0, *sorted(random.choice(np.arange(1, count), min(6, count - 1), replace=False)), count]
    return [slice(a, b) for a, b in zip(cuts, cuts[1:], strict=False)]


@pytest.mark.parametrize(
    ("method", "backend"), [("ekf", "cpu"), ("ukf", "cpu"), ("sir", "cpu"), ("ekf", "vulkan"), ("ekf", "cuda")]
)
def test_filters(method, backend):
    random = np.random.default_rng(1)
    times = np.cumsum(random.uniform(0.5, 1.5, 30))
    z = plots(random, times, 3)
    z[1, 4], z[2, 7, 0] = np.nan, np.nan
    setup = {**RADAR, **START, "method": method, "store": "full"}
    setup |= {"particles": 2000, "store": None} if method == "sir" else {}
    common = {"model": "filter", "backend": backend, "accept": ["convergence"]}
    whole = orrery.run(setup={**setup, "measurements": z, "times": times}, **common)
    singly, in_pieces = orrery.start(setup=setup, **common), orrery.start(setup=setup, **common)
    for k, time in enumerate(times):
        singly.step(z[:, k], time=time)
        assert_allclose(singly["state"], whole["state"][:, k], rtol=1e-9)
    for piece in pieces(random, 30):
        in_pieces.step(z[:, piece], time=times[piece])
    assert_array_equal(in_pieces["state"], singly["state"])
    assert_allclose(singly["log_likelihood"], whole["log_likelihood"], rtol=1e-9)
    if method != "sir":
        assert_allclose(singly["covariance"], whole["covariance"][:, -1], rtol=1e-8, atol=1e-9)


def test_one_filter_has_no_axis_of_filters_and_takes_inputs():
    setup = {
        "motion": {"type": "formula", "state": ["x"], "f": ["0.9*x + u"], "Q": [[0.1]]},
        "sensor": {"type": "formula", "h": ["x"], "std": [0.5]},
        "initial": {"mean": [0], "std": [1]},
    }
    z, u = np.random.default_rng(2).normal(size=(2, 12))
    whole = orrery.run(model="filter", setup={**setup, "measurements": z, "inputs": {"u": u}})
    s = orrery.start(model="filter", setup={**setup, "inputs": {"u": []}})
    states = [s.step(z[k], inputs={"u": u[k]})["state"] for k in range(12)]
    assert_allclose(states, whole["state"][0], rtol=1e-12)


def test_a_large_linear_filter():
    random = np.random.default_rng(3)
    n = 60
    setup = {
        "motion": {"type": "linear", "F": 0.9 * np.linalg.qr(random.normal(size=(n, n)))[0], "Q": np.eye(n)},
        "sensor": {"type": "linear", "H": random.normal(size=(4, n)), "R": np.eye(4)},
        "initial": {"mean": np.zeros(n), "std": np.ones(n)},
    }
    z = random.normal(size=(2, 20, 4))
    z[0, 5, 1] = np.nan
    whole, s = orrery.run(model="filter", setup={**setup, "measurements": z}), orrery.start(model="filter", setup=setup)
    for k in range(20):
        assert_allclose(s.step(z[:, k])["state"], whole["state"][:, k], atol=1e-11)
    assert_allclose(s["log_likelihood"], whole["log_likelihood"], rtol=1e-12)


def test_a_refused_step_leaves_the_state_as_it_was():
    z = plots(np.random.default_rng(4), np.arange(3.0), 1)[0]
    s, clean = (orrery.start(model="filter", setup={**RADAR, **START}) for _ in range(2))
    with pytest.raises(orrery.ProjectError, match="no step yet"):
        s["state"]
    s.step(z[0], time=5), clean.step(z[0], time=5)
    for arguments, key in [
        ({"measurements": [1, 2, 3], "time": 6}, "measurements"),
        ({"measurements": [np.inf, 0], "time": 6}, "measurements"),
        ({"measurements": z[:2], "time": 6}, "measurements"),
        ({"measurements": z[1], "time": 4}, "time"),
        ({"measurements": z[1]}, "time"),
        ({"measurements": z[1], "time": 6, "tim": 6}, "tim"),
    ]:
        with pytest.raises(orrery.ProjectError) as refused:
            s.step(**arguments)
        assert refused.value.key == key
    assert_array_equal(s.step(z[1], time=6)["state"], clean.step(z[1], time=6)["state"])


def test_a_filter_follows_a_key_that_is_set():
    setup = {
        "motion": {"type": "formula", "state": ["x"], "f": ["x"], "Q": [[0]]},
        "sensor": {"type": "formula", "h": ["x"], "std": ["sigma"]},
        "initial": {"mean": [0], "std": [1]},
    }
    s = orrery.start(model="filter", setup=setup, parameters={"sigma": 1})
    assert s.step(2)["state"] == pytest.approx([1])
    s.set("parameters.sigma", 0.5)
    assert s["state"] == pytest.approx([1])
    assert s.step(4)["state"] == pytest.approx([(2 + 4 * 4) / 6])


@backends
def test_the_tracker(backend):
    random = np.random.default_rng(5)
    times = np.arange(12.0)
    scans = [scan[random.random(len(scan)) < 0.9] for scan in plots(random, times, 4).swapaxes(0, 1)]
    scans[6] = scans[6][:0]
    table = np.vstack([np.column_stack([np.full(len(z), t), z]) for t, z in zip(times, scans, strict=True)])
    setup = {**RADAR, "initial": {"velocity_std": 10}}
    whole = orrery.run(model="tracker", setup={**setup, "detections": table, "times": times}, backend=backend)
    s = orrery.start(model="tracker", setup=setup, backend=backend)
    for k, scan in enumerate(scans):
        s.step(scan, time=times[k])
        rows = whole["track_scan"] == k
        assert_array_equal(s["track_id"], whole["track_id"][rows])
        assert_allclose(s["track_state"], whole["track_state"][rows], atol=1e-10)
    assert s["confirmed_count"] > 0


@pytest.mark.parametrize("keys", [{}, {"flat": "skip"}, {"exclusion": 40}])
def test_the_matrix_profile(keys):
    random = np.random.default_rng(6)
    x = np.cumsum(random.normal(size=700))
    x[300], x[400:440] = np.nan, 2
    setup = {"window": 24, **keys}
    s = orrery.start(model="matrix-profile", setup=setup)
    for piece in [
        *(slice(k, k + 1) for k in range(100)),
        *(slice(p.start + 100, p.stop + 100) for p in pieces(random, 600)),
    ]:
        s.step(x[piece])
        if piece.stop in (100, 700) or piece.stop - piece.start > 1:
            whole = orrery.run(model="matrix-profile", setup={**setup, "series": x[: piece.stop]})
            assert_allclose(s["profile"], whole["profile"], atol=1e-7)
    assert_array_equal(s["index"][:380], whole["index"][:380])
    assert_array_equal(s["discord_index"], whole["discord_index"])


@backends
@pytest.mark.parametrize(
    ("keys", "accept", "steps", "error"),
    [
        ({}, ["step"], [1, 7, 16, 8], 1e-12),
        ({"tolerance": 1e-6}, [], [1, 7, 16, 8], 1e-6),
        ({"noise": 0.01, "saves": 4}, ["step", "resolution", "edge"], [8, 8, 8, 8], 1e-12),
    ],
)
def test_a_condensate(backend, keys, accept, steps, error):
    common = {"model": "gross-pitaevskii", "parameters": {"g": 3}, "backend": backend, "accept": accept}
    setup = {**TRAP, "duration": 0.25, "saves": 1, "store": ["field"], **keys}
    whole, s = orrery.run(setup=setup, **common), orrery.start(setup=setup, **common)
    for count in steps:
        s.step(duration=count / 128)
    assert s["time"] == 0.25
    assert_allclose(s["field"], whole["field"][-1], atol=error)
    assert_allclose(s["energy"], whole["energy"][-1], rtol=10 * error)


@pytest.mark.parametrize("backend", ["cpu", "vulkan"])
def test_a_live_field_can_be_written_and_a_parameter_set(backend):
    flat = {"points": [16], "lengths": [1], "nonlinearity": "g*abs2(psi)", "initial": 1, "store": ["field"]}
    s = orrery.start(model="gross-pitaevskii", setup=flat, parameters={"g": 1}, backend=backend)
    field = s.array("field")
    s.step(0.5)
    assert_allclose(field, np.exp(-0.5j), atol=1e-9)
    field *= 2
    s.set("parameters.g", 3)
    s.step(0.25)
    assert_allclose(field, 2 * np.exp(-3.5j), atol=1e-8)
    with pytest.raises(orrery.ProjectError, match="grid"):
        s.set("setup.points", [32])
    assert_allclose(s.step(0.25)["field"].ravel(), 2 * np.exp(-6.5j), atol=1e-8)
    del s
    assert_allclose(field, 2 * np.exp(-6.5j), atol=1e-8)


@pytest.mark.parametrize("backend", ["vulkan", "cuda"])
def test_setting_a_parameter_compiles_nothing(backend):
    def kernels():
        return sorted(Path(os.environ["ORRERY_CACHE_DIR"]).rglob("*"))

    s = orrery.start(model="gross-pitaevskii", setup=TRAP, parameters={"g": 3}, backend=backend)
    energy, before = s.step(1 / 64)["energy"], kernels()
    s.set("parameters.g", 4.5)
    assert s.step(1 / 64)["energy"] > energy
    assert before
    assert kernels() == before


@backends
def test_a_custom_kernel(backend):
    setup = {**HEAT, "array": [{"name": "u", "data": np.random.default_rng(7).random(100)}]}
    common = {"model": "custom-kernel", "parameters": {"D": 0.2}, "backend": backend}
    whole, s = orrery.run(setup={**setup, "steps": 10}, **common), orrery.start(setup=setup, **common)
    assert_array_equal(s.step().step(6).step(steps=3)["u"].ravel(), whole["u"][-1])
    s.set("parameters.D", 0)
    assert_array_equal(s.step(3)["u"].ravel(), whole["u"][-1])


@backends
def test_a_pulse(backend):
    setup = {
        "pulse": {"shape": "sech", "wavelength": "1550 nm", "fwhm": "200 fs", "peak_power": "2 kW"},
        "element": [
            {"kind": "fibre", "length": "0.5 m", "betas": ["-21.7 ps^2/km"], "gamma": "1.3 /W/km", "saves": 5},
            {"kind": "filter", "gdd": "2000 fs^2"},
        ],
    }
    whole, s = (call(model="pulse", setup=setup, backend=backend) for call in (orrery.run, orrery.start))
    rows = len(whole["energy"])
    assert len(s.step()["energy"]) == 2
    s.step(rows - 2)
    for name in whole:
        assert_array_equal(s[name], whole[name], name)
    with pytest.raises(orrery.ProjectError, match="0 rows are left"):
        s.step()


@pytest.mark.parametrize(
    ("model", "setup", "shapes"),
    [
        ("assignment", {}, {"costs": (9, 7)}),
        ("coordinates", {"from": "geodetic", "to": "ecef"}, {"points": (50, 3)}),
        ("contrast-profile", {"window": 10}, {"positive": 200, "negative": 150}),
    ],
)
def test_a_model_without_a_state_takes_its_data_anew(model, setup, shapes):
    random = np.random.default_rng(8)
    s = orrery.start(model=model, setup=setup)
    for _ in range(3):
        data = {name: random.random(shape) for name, shape in shapes.items()}
        whole = orrery.run(model=model, setup=setup | data)
        s.step(**data)
        assert set(s) == set(whole)
        for name in whole:
            assert_array_equal(s[name], whole[name])


def test_step_functions_take_their_data_anew():
    s = orrery.start(model="step-functions")
    for height in (1, 5):
        s.step([{"values": [[0, 0], [height, 0]], "times": [0, 1]}])
        assert_allclose(s["distance"], [[0, height], [height, 0]])


def test_a_million_steps_leak_nothing():
    def resident_bytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    z = plots(np.random.default_rng(9), np.zeros(1000), 1)[0]
    s = orrery.start(model="filter", setup={**RADAR, **START})
    sizes = []
    for _ in range(10):
        for k in range(1000 if "LD_PRELOAD" in os.environ else 100_000):
            s.step(z[k % 1000])["state"]
        sizes.append(resident_bytes())
    assert s["time"] >= 9999
    assert "LD_PRELOAD" in os.environ or sizes[-1] - sizes[0] < 500_000  # A sanitizer keeps freed memory.


def test_steppers_in_several_threads_are_independent():
    z = plots(np.random.default_rng(10), np.arange(200.0), 4)
    states = np.zeros((4, 4))

    def follow(track):
        s = orrery.start(model="filter", setup={**RADAR, **START})
        states[track] = [s.step(one)["state"] for one in z[track]][-1]

    threads = [threading.Thread(target=follow, args=(track,)) for track in range(4)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    assert_allclose(states, orrery.run(model="filter", setup={**RADAR, **START, "measurements": z})["state"][:, -1])
