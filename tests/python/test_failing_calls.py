"""The Nth call of a driver, or the Nth write, fails. A run then ends in the right result or in a clear error."""

import ctypes
import os
import random
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import orrery
import pytest
from conftest import BUILD, shell
from workloads import COARSE, SAMPLES, assert_counts_are_right, assert_equal_results, read_plainly

STAND_INS = BUILD / "tests/cuda_stand_in"
DRIVERS = {"cuda": STAND_INS / "libcuda.so.1", "vulkan": BUILD / "libfailing_vulkan.so"}
# A process loads each driver once, so this file needs a process of its own.
os.environ["ORRERY_CUDA_LIB_DIR"] = str(STAND_INS)
os.environ["ORRERY_VULKAN_LIBRARY"] = str(DRIVERS["vulkan"])

every_sample = pytest.mark.parametrize("project", SAMPLES, ids=lambda path: path.stem)


def some_of(numbers, thorough):
    return numbers if thorough or len(numbers) <= 4 else random.Random(len(numbers)).sample(numbers, 4)


def assert_close(result, wanted):
    for name in wanted:
        if wanted[name].dtype.kind in "fciu" and not name.endswith("_seconds"):
            scale = np.max(np.abs(np.nan_to_num(wanted[name], posinf=0, neginf=0)), initial=0)
            np.testing.assert_allclose(result[name], wanted[name], rtol=0, atol=1e-6 * scale + 1e-12, err_msg=name)


@every_sample
@pytest.mark.parametrize("backend", DRIVERS)
def test_a_call_of_the_driver(project, backend, thorough):
    # Particles fill whole batches of commands, and continue with fewer after running out of memory.
    thorough = thorough or project.stem == "filter-particles"
    if backend == "vulkan" and not thorough and project.stem != "gross-pitaevskii":
        pytest.skip("lavapipe compiles slowly: give --thorough")
    driver = ctypes.CDLL(str(DRIVERS[backend]))

    def run(doomed):
        orrery.free_pool()
        driver.doom_call(doomed)
        return orrery.run(project, backend=backend, threads=1, accept=COARSE)

    wanted = run(0)
    orrery.free_pool()
    held = driver.count_blocks_held()
    run(0)
    calls = driver.doom_call(0)
    assert calls > 3
    for call in some_of(range(1, calls + 1), thorough):
        try:
            assert_close(run(call), wanted)
        except (orrery.RunError, orrery.BackendError) as error:
            said = str(error) + " ".join(getattr(getattr(error, "result", None), "notes", []))
            assert any(word in said.lower() for word in (backend, "memory")), f"call {call}: {said}"
        assert driver.doom_call(0) >= call
        orrery.free_pool()
        assert driver.count_blocks_held() == held, f"call {call}"
    assert_close(run(0), wanted)


def run_hindered(project, wanted, cause, prefix=(), **how):
    """Whether it completed anyway. If not, checks that its result is readable and resumes."""
    command = ["orrery", "run", project, "-o", "r.h5", "--resume", "--set", "compute.checkpoint_every=1 us"]
    command += ["--set", f"compute.accept={COARSE}"]
    Path("r.h5").unlink(missing_ok=True)
    hindered = subprocess.run([*prefix, *command], capture_output=True, text=True, **how)
    if hindered.returncode != 0:
        assert (hindered.returncode, cause in hindered.stderr) == (1, True), hindered.stderr
        assert "HDF5-DIAG" not in hindered.stderr
        assert {path.name for path in Path().iterdir()} <= {"whole.h5", "r.h5", "r.h5.checkpoint"}
        if Path("r.h5").exists():
            assert_counts_are_right("r.h5", wanted)
        again = subprocess.run(command, capture_output=True, text=True)
        assert again.returncode == 0, hindered.stderr + again.stderr
    assert_equal_results("r.h5", wanted)
    return hindered.returncode == 0


def unhindered(project):
    shell(f"orrery run '{project}' -o whole.h5 --set \"compute.accept={COARSE}\"")
    return read_plainly("whole.h5")[1]


@every_sample
def test_a_disk_that_fills(project, thorough):
    wanted, chance, write = unhindered(project), random.Random(project.stem), 1
    variables = os.environ | {"LD_PRELOAD": str(BUILD / "libkill_at_write.so")}
    while not run_hindered(project, wanted, "No space left", env=variables | {"FULL_AT_WRITE": str(write)}):
        write += 1 if thorough else chance.randint(1, 20 + write)
    assert write > 10


@every_sample
def test_a_limit_on_the_size_of_files(project, thorough):
    wanted, size = unhindered(project), Path("whole.h5").stat().st_size
    for most in some_of(range(0, size - 1024, 1024), thorough):

        def limit(most=most):
            resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

        assert not run_hindered(project, wanted, "File too large", preexec_fn=limit)


@every_sample
def test_a_folder_that_is_read_only(project):
    wanted = unhindered(project)
    Path().chmod(0o555)
    as_a_user = [shutil.which("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    refused = subprocess.run([*as_a_user, "orrery", "run", project, "-o", "whole.h5", "--force"], capture_output=True)
    Path().chmod(0o755)
    assert refused.returncode in (1, 2)
    assert b"whole.h5" in refused.stderr
    assert b"Permission denied" in refused.stderr
    assert_equal_results("whole.h5", wanted)
