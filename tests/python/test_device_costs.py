import re
import subprocess
import sys

import pytest
from conftest import SOURCE


@pytest.mark.parametrize("problem", ["pulse/selftest/radial-beam", "filter/selftest/pendulum-particles"])
def test_no_kernel_spills_registers(problem):
    command = [sys.executable, SOURCE / "tests/benchmarks/device_costs.py", SOURCE / f"models/{problem}.orrery"]
    done = subprocess.run(command, capture_output=True, text=True)
    if "no real NVRTC" in done.stderr:
        pytest.skip("needs the CUDA toolkit")
    counters, headings, *kernels = done.stdout.splitlines()
    assert sum(int(kernel.split()[0]) for kernel in kernels) == int(re.match(r"(\d+) launches", counters)[1])
    assert {kernel.split()[headings.split().index("spilled")] for kernel in kernels} == {"0"}
