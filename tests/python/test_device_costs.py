import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import SOURCE


def spilled_bytes(project):
    """For each kernel of the run, as NVRTC reports them for sm_90."""
    command = [sys.executable, SOURCE / "tests/benchmarks/device_costs.py", project]
    done = subprocess.run(command, capture_output=True, text=True)
    if "no real NVRTC" in done.stderr:
        pytest.skip("needs the CUDA toolkit")
    assert done.returncode == 0, done.stderr
    counters, headings, *kernels = done.stdout.splitlines()
    assert sum(int(kernel.split()[0]) for kernel in kernels) == int(re.search(r"launches (\d+)", counters)[1])
    return sorted(int(kernel.split()[headings.split().index("spill_bytes")]) for kernel in kernels)


@pytest.mark.parametrize("problem", ["pulse/selftest/radial-beam", "filter/selftest/pendulum-particles"])
def test_small_kernels_spill_no_registers(problem):
    assert set(spilled_bytes(SOURCE / f"models/{problem}.orrery")) == {0}


# A Kalman filter's step runs in one thread, and the two below need more than its 255 registers. Each ceiling is a
# little above what NVRTC 13 reports: 240 and 16,792 bytes of spill stores.


def test_the_spills_of_an_unscented_filter_do_not_grow():
    *others, step = spilled_bytes(SOURCE / "models/filter/selftest/turn-ukf.orrery")
    assert not any(others)
    assert step <= 400


def test_the_spills_of_a_filter_of_twenty_states_do_not_grow(tmp_path):
    shutil.copy(SOURCE / "tests/benchmarks/filter/ekf-20.orrery", tmp_path)
    np.save(tmp_path / "start.npy", np.ones((2, 20)))
    np.save(tmp_path / "lorenz.npy", np.ones((2, 3, 10)))
    *others, step = spilled_bytes(tmp_path / "ekf-20.orrery")
    assert not any(others)
    assert step <= 18_000
