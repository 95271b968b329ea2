"""Kills, signals and time limits at random moments, and the number of threads, for every model and study."""

import random
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import BUILD, shell
from workloads import WORKLOADS, assert_counts_are_right, assert_equal_results, read_plainly, write_workload


def run_unbroken(project, threads=2):
    start = time.monotonic()
    shell(f"orrery run {project} -o whole.h5 --backend cpu --threads {threads}")
    return time.monotonic() - start, read_plainly("whole.h5")[1]


def interrupt(command, how, seconds):
    """Whether the run was cut short."""
    limit = ["--max-time", f"{seconds:.4f}"] if how is None else []
    with subprocess.Popen(command + limit, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        if how is not None:
            time.sleep(seconds)
            run.send_signal(how)
        said = run.communicate()[0]
    # A signal may also come before the program has begun.
    assert run.returncode in (0, 130, -(how or 0)), said
    return run.returncode != 0


@pytest.mark.parametrize("name", WORKLOADS)
def test_what_is_counted_is_right_and_the_end_has_the_bits_of_an_unbroken_run(name, thorough):
    project = write_workload(name)
    duration, wanted = run_unbroken(project)
    command = ["orrery", "run", project, "--backend", "cpu", "--resume", "--set", "compute.checkpoint_every=10 ms"]
    chance, result = random.Random(name), Path("p.h5")
    ways = [signal.SIGKILL] * 72 + [signal.SIGTERM, None] * 14 if thorough else [signal.SIGKILL, signal.SIGTERM, None]
    chance.shuffle(ways)
    for how in ways:
        longest = duration
        while not interrupt([*command, "--threads", chance.choice("127")], how, chance.uniform(0, longest)):
            assert_equal_results(result, wanted)
            result.unlink()
            longest /= 2
        if result.exists():
            assert_counts_are_right(result, wanted)
    subprocess.run(command, check=True, capture_output=True)
    assert_equal_results(result, wanted)
    assert sorted(path.name for path in Path().glob("*p.h5*")) == ["p.h5"]


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_bits_are_the_same_at_1_2_and_7_threads(name):
    project = write_workload(name)
    _, wanted = run_unbroken(project, threads=1)
    for threads in (2, 7):
        shell(f"orrery run {project} --backend cpu --threads {threads} --force")
        assert_equal_results("p.h5", wanted)


def test_a_kill_while_work_is_done_again_leaves_a_result_that_resumes():
    """Seven threads begin more problems before the checkpoint than one has begun at the kill."""
    project = write_workload("assignment")
    _, wanted = run_unbroken(project)
    command = f"orrery run {project} --backend cpu --resume"
    shell(f"{command} --threads 7 --max-time 0.001 || test $? = 130")
    shell(f"KILL_AT_WRITE=100 LD_PRELOAD={BUILD}/libkill_at_write.so {command} --threads 1 || test $? = 137")
    assert "resumed from a checkpoint" in shell(f"{command} 2>&1")
    assert_equal_results("p.h5", wanted)


@pytest.mark.parametrize("flags", [[], ["--force"]])
def test_of_runs_that_start_together_one_gets_the_result(flags):
    project = write_workload("fit")
    command = ["orrery", "run", project, "--backend", "cpu", "--threads", "1", "--set", "setup.duration=1e6", *flags]
    for _ in range(5):
        if not flags:
            Path("p.h5").unlink(missing_ok=True)
        runs = [subprocess.Popen([*command, "--max-time", "20"], stderr=subprocess.DEVNULL) for _ in range(4)]
        while sum(run.poll() is None for run in runs) > 1:
            time.sleep(0.01)
        for run in runs:
            run.kill()
        assert sorted(run.wait() for run in runs) == [-signal.SIGKILL, 2, 2, 2]
