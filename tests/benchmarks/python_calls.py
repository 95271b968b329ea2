"""What a call from Python costs. Run as PYTHONPATH=build/python PYTHON tests/benchmarks/python_calls.py, where
PYTHON is that of the peers, which `run` installs."""

import importlib.util
import os
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import orrery

PROGRAM = Path(__file__).parents[2] / "build/orrery"
RANDOM = np.random.default_rng(1)


def profile(series):
    return orrery.run(model="matrix-profile", setup={"series": series, "window": 50}, backend="cpu")


def by_the_command_line(series, folder):
    np.save(folder / "series.npy", series)
    project = folder / "profile.orrery"
    project.write_text("format = 1\nmodel = 'matrix-profile'\n[setup]\nseries = 'series.npy'\nwindow = 50\n")
    subprocess.run([PROGRAM, "run", project, "--backend", "cpu", "--force"], check=True, capture_output=True)
    return orrery.load(folder / "profile.h5")


def overhead():
    beyond = []
    with tempfile.TemporaryDirectory() as folder:
        for series in RANDOM.normal(size=(200, 2000)).cumsum(axis=1):
            start = time.perf_counter()
            result = profile(series)
            arrays = dict(result)
            beyond.append(time.perf_counter() - start - result.attrs["compute_seconds"])
            expected = by_the_command_line(series, Path(folder))
            for name, array in arrays.items():
                np.testing.assert_array_equal(array, expected[name])
    median, mean, most = (1000 * summary(beyond) for summary in (np.median, np.mean, np.max))
    print(f"200 profiles equal the command line's; beyond computing: {median=:.2f} {mean=:.2f} {most=:.2f} ms")


def memory():
    series = RANDOM.normal(size=300)
    for call in range(1, 10_001):
        dict(profile(series))
        if call in (100, 1000, 10_000):
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            print(f"resident after {call} calls: {pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.1f} MB")


def ctrl_c():
    sent = []

    def press():
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    threading.Timer(2, press).start()
    try:
        profile(RANDOM.normal(size=2_000_000))
    except KeyboardInterrupt:
        print(f"Ctrl-C ends a profile of 2 million samples after {time.perf_counter() - sent[0]:.3f} s")


def filter_steps():
    """A filter of 4 states, with its state read after each step. FilterPy must be installed for the comparison."""
    f, h = np.kron(np.eye(2), [[1.0, 1], [0, 1]]), np.eye(4)[::2]
    q, z = 0.1 * np.kron(np.eye(2), [[1 / 3, 1 / 2], [1 / 2, 1]]), RANDOM.normal(size=(20_000, 2))
    setup = {
        "motion": {"type": "linear", "F": f, "Q": q},
        "sensor": {"type": "linear", "H": h, "R": np.eye(2)},
        "initial": {"mean": np.zeros(4), "std": 1},
    }
    stepper = orrery.start(model="filter", setup=setup, backend="cpu")
    steps = {"Orrery": lambda row: stepper.step(row)["state"]}
    if importlib.util.find_spec("filterpy"):
        peer = importlib.import_module("filterpy.kalman").KalmanFilter(4, 2)
        peer.F, peer.H, peer.Q = f, h, q
        steps["FilterPy"] = lambda row: (peer.predict(), peer.update(row), peer.x.ravel())[-1]
    best, states = dict.fromkeys(steps, np.inf), {}
    for part in np.split(z, 10):
        for name, step in steps.items():
            start = time.perf_counter()
            for row in part:
                states[name] = step(row)
            best[name] = min(best[name], (time.perf_counter() - start) / len(part))
    for name, seconds in best.items():
        np.testing.assert_allclose(states[name], states["Orrery"], atol=1e-9)
        print(f"a step of a filter in {name}: {1e6 * seconds:.1f} us")


if __name__ == "__main__":
    filter_steps()
    overhead()
    memory()
    ctrl_c()
