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
    assert sum(int(kernel.split()[0]) for kernel in kernels) == int(re.match(r"(\d+) launches", counters)[1])
    return sorted(int(kernel.split()[headings.split().index("spilled")]) for kernel in kernels)


@pytest.mark.parametrize("problem", ["pulse/selftest/radial-beam", "filter/selftest/pendulum-particles"])
def test_small_kernels_spill_no_registers(problem):
    assert set(spilled_bytes(SOURCE / f"models/{problem}.orrery")) == {0}


def test_the_step_of_a_large_kalman_filter_spills_no_more_than_it_is_known_to(tmp_path):
    # One thread holds 20 states and their covariance: 230 float64 numbers, which would need 460 of its 255 registers.
    shutil.copy(SOURCE / "tests/benchmarks/filter/ekf-20.orrery", tmp_path)
    np.save(tmp_path / "start.npy", np.ones((2, 20)))
    np.save(tmp_path / "lorenz.npy", np.ones((2, 3, 10)))
    *others, step = spilled_bytes(tmp_path / "ekf-20.orrery")
    assert not any(others)
    assert 0 < step <= 99999
