"""The stages that look for wrong answers."""

import math
import re
import shutil
from collections.abc import Callable
from functools import partial

from acceptance import Run, find_runs

from .problems import Problem, prepare_problems
from .trial import ROOT, Trial, in_parallel

CASES_A_PROCESS = 20
REHEARSED_SELFTESTS = ["elementary", "division", "fft/60x77", "coordinates/earth-to-local"]
REHEARSED_CASES = ["coordinates/geodetic-to-all", "assignment/greedy-3d-ties"]


def selftest_problems(trial: Trial) -> list[str]:
    return REHEARSED_SELFTESTS if trial.is_rehearsal else trial.problem_names("selftest")


def selftest_command(trial: Trial, backend: str, problems: list[str]) -> list[object]:
    device = trial.devices[backend]["index"]
    return [trial.orrery, "devices", "--backend", backend, "--device", device, "--selftest", *problems]


def selftest(trial: Trial) -> None:
    """The self-test on each backend, in parallel shards."""

    def run_shard(shard: tuple[str, list[str]]) -> None:
        backend, problems = shard
        done = trial.run([*selftest_command(trial, backend, problems), "--json"])
        rows = done.json().get("selftest", [])
        for row in rows:
            facts = {key: row[key] for key in ("backend", "precision", "error", "tolerance")}
            trial.record(row["problem"], "passed" if row["passed"] else "failed", **facts)
        if not rows or (done.status != 0 and all(row["passed"] for row in rows)):
            trial.record_problem(" ".join(problems), done, backend=backend)

    problems = selftest_problems(trial)
    count = 1 if trial.is_rehearsal else min(16, len(problems))
    in_parallel(run_shard, [(backend, problems[k::count]) for k in range(count) for backend in trial.devices])


def check_cases(trial: Trial, runs: list[Run]) -> None:
    tasks = [
        (
            [str(folder), backend, precision],
            f"{folder.parent.name}/{folder.name}",
            {"backend": backend, "precision": precision},
        )
        for folder, backend, precision in runs
    ]
    trial.record_tasks("case_worker", tasks)


def verify_benchmark(trial: Trial, problem: Problem, backend: str, precision: str) -> None:
    tolerance = problem.settings.get("tolerance", {}).get(precision)
    if tolerance is False or problem.settings.get("short") is False:
        return
    flags = ["--backend", backend, "--precision", precision, "--threads", "2", "--json"]
    flags += [] if tolerance is None else ["--tolerance", str(tolerance)]
    done = trial.run([trial.orrery, "verify", *problem.arguments(trial, shortened=True), *flags])
    name, found = f"{problem.name} against the CPU", done.json()
    if "passed" not in found:
        trial.record_problem(name, done, backend=backend, precision=precision)
        return
    facts = {key: found[key] for key in ("backend", "precision", "error", "tolerance")}
    trial.record(name, "passed" if found["passed"] and found["backend"] == backend else "failed", **facts)


def cases(trial: Trial) -> None:
    """The acceptance cases, and the shortened benchmarks against the CPU."""
    ways = [(backend, precision) for backend in trial.devices for precision in trial.precisions_of(backend)]
    problems, filters = prepare_problems(trial), REHEARSED_CASES if trial.is_rehearsal else None
    jobs: list[Callable[[], None]] = []
    for backend in trial.devices:
        runs: list[Run] = []
        for root in [ROOT / "acceptance", *trial.more_cases]:
            if not (found := find_runs(root, filters, [backend], trial.precisions_of(backend))):
                trial.record(str(root), "failed", problem="it has no cases")
            runs += found
        count = math.ceil(len(runs) / CASES_A_PROCESS)
        jobs += [partial(check_cases, trial, runs[k::count]) for k in range(count)]
    jobs += [partial(verify_benchmark, trial, problem, *way) for way in ways for problem in problems]
    in_parallel(lambda job: job(), jobs)


def sanitizer(trial: Trial) -> None:
    """The self-test under NVIDIA's checkers of memory accesses, races in shared memory, and barriers."""
    if "cuda" not in trial.devices or not (program := shutil.which("compute-sanitizer")):
        trial.record("compute-sanitizer", "skipped", problem="it needs a CUDA device, and the CUDA Toolkit in PATH")
        return

    def run_shard(shard: tuple[str, list[str]]) -> None:
        tool, problems = shard
        # The pool would hide an overrun. The vendor's libraries are not ours to check.
        variables = {"ORRERY_DEVICE_POOL": "0", "ORRERY_CUDA_VENDOR": "0"}
        flags = ["--tool", tool, "--error-exitcode", "1", "--print-limit", "5"]
        done = trial.run([program, *flags, *selftest_command(trial, "cuda", problems)], variables)
        name = f"{tool}: {' '.join(problems)}"
        if done.status == 0 and re.search(r"SUMMARY: 0 (errors|hazards)", done.output + done.errors):
            trial.record(name, "passed", tool=tool, seconds=done.seconds)
        else:
            trial.record_problem(name, done, tool=tool)

    problems = selftest_problems(trial)
    count = 1 if trial.is_rehearsal else min(10, len(problems))
    tools = ("racecheck", "memcheck", "synccheck")
    in_parallel(run_shard, [(tool, problems[k::count]) for tool in tools for k in range(count)])
