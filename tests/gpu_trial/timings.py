"""The stages that measure. Each has the card to itself."""

import csv
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from .problems import Problem, inputs_folder, prepare_problems
from .trial import Finished, Row, Trial, in_parallel

HOTTEST_KERNELS = 8
NCU_METRICS = {
    "nanoseconds": "gpu__time_duration.sum",
    "memory_bytes": "dram__bytes.sum",
    "memory_percent": "dram__throughput.avg.pct_of_peak_sustained_elapsed",
    "l2_percent": "lts__throughput.avg.pct_of_peak_sustained_elapsed",
    "l1_percent": "l1tex__throughput.avg.pct_of_peak_sustained_elapsed",
    "float64_percent": "sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed",
    "issue_percent": "sm__issue_active.avg.pct_of_peak_sustained_elapsed",
    "occupancy_percent": "sm__warps_active.avg.pct_of_peak_sustained_active",
    "bank_conflicts": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum",
    "registers": "launch__registers_per_thread",
    "workgroups": "launch__grid_size",
    "threads": "launch__block_size",
}


@dataclass(frozen=True)
class Job:
    """Whole calls of one problem. `variant` has keys of [compute], and variables in capitals."""

    problem: Problem
    backend: str
    precision: str
    variant: Mapping[str, Any] = field(default_factory=dict)
    calls: int = 3

    def for_worker(self, trial: Trial) -> Row:
        compute = {key: value for key, value in self.variant.items() if key.islower()}
        return {
            "project": str(self.problem.project(trial)),
            "set": self.problem.changes,
            "compute": {"backend": self.backend, "precision": self.precision, **compute},
            "variables": {key: value for key, value in self.variant.items() if key.isupper()},
            "calls": self.calls,
            "answer": self.problem.settings.get("answer"),
            "target": self.problem.target if self.precision == self.problem.precision else None,
        }

    def facts(self) -> Row:
        variant = " ".join(f"{key}={value}" for key, value in self.variant.items())
        return {"backend": self.backend, "precision": self.precision, "variant": variant}


def compile_kernels(trial: Trial, jobs: list[Job]) -> None:
    """Fills the cache on all cores with the kernels that the comparisons with the CPU have not needed."""
    new = [replace(job, calls=1) for job in jobs if job.variant or job.problem.settings.get("short") is False]
    in_parallel(lambda job: trial.run_worker("warm_calls", [job.for_worker(trial)]), new)


def time_warm_calls(trial: Trial, jobs: list[Job]) -> None:
    trial.record_tasks("warm_calls", [(job.for_worker(trial), job.problem.name, job.facts()) for job in jobs])


def main_backend(trial: Trial) -> str:
    return next(iter(trial.devices))


def usual_precision(trial: Trial, backend: str, problem: Problem) -> str:
    return problem.precision if problem.precision in trial.precisions_of(backend) else "float32"


def card(trial: Trial) -> None:
    """What the card is, and the best that it can do."""
    if shutil.which("nvidia-smi"):
        trial.run(["nvidia-smi"])
    for backend, device in trial.devices.items():
        flags = ["--backend", backend, "--device", device["index"], "--selftest", "random", "--json"]
        done = trial.run([trial.orrery, "devices", "--report", "--ceilings", *flags])
        if done.status == 0:
            trial.record(device["name"], "passed", driver=device["driver"], **done.json()["ceilings"][0])
        else:
            trial.record_problem(device["name"], done, backend=backend)


def benchmarks(trial: Trial) -> None:
    """Warm calls in both precisions and on the CPU's threads, and then a whole process with only its kernels cached."""
    problems, backend = prepare_problems(trial), main_backend(trial)
    jobs = [Job(problem, backend, precision) for problem in problems for precision in trial.precisions_of(backend)]
    on_cpu = [Job(p, "cpu", p.precision, calls=1) for p in problems if p.settings.get("short") is not False]
    compile_kernels(trial, jobs)
    time_warm_calls(trial, jobs + on_cpu)
    result = trial.scratch / "result.h5"
    for problem in problems:
        facts = {"backend": backend, "precision": usual_precision(trial, backend, problem), "variant": "process"}
        flags = ["--backend", backend, "--precision", facts["precision"], "-o", result, "--force"]
        done = trial.run([trial.orrery, "run", *problem.arguments(trial), *flags])
        if done.status == 0:
            trial.record(problem.name, "passed", seconds=done.seconds, **facts)
        else:
            trial.record_problem(problem.name, done, **facts)
        result.unlink(missing_ok=True)


def peers(trial: Trial) -> None:
    """Programs on CuPy and JAX that were written for this comparison."""
    if "cuda" not in trial.devices:
        trial.record("peers", "skipped", problem="they need a CUDA device")
        return
    command = [sys.executable, "-B", "-m", "gpu_peers"]
    known = [line.split()[-1] for line in trial.run([*command, "--list"]).output.splitlines()]
    names = [problem.name for problem in prepare_problems(trial) if problem.name in known]
    done = trial.run([*command, inputs_folder(trial), *names, *(["--cpu", "--short"] if trial.is_rehearsal else [])])
    lines = {found.pop("name"): found for found in done.json_lines()}
    for name in names or ["peers"]:
        if name not in lines:
            trial.record_problem(name, done)
            continue
        found = lines[name]
        for ours in [] if trial.is_rehearsal else trial.rows_of("benchmarks", name=name, precision="float64"):
            if found["ok"] and "answer" in ours and not abs(ours["answer"] / found["answer"] - 1) <= 1e-6:
                found |= {"ok": False, "problem": f"it finds {found['answer']}, and Orrery {ours['answer']}"}
        trial.record(name, "passed" if found.pop("ok") else "failed", **found)


def variants(trial: Trial) -> None:
    """Vulkan beside CUDA, the vendor's libraries, other workgroups, and the sizes from which the GPU beats the CPU."""
    problems, (backend, *others) = prepare_problems(trial), trial.devices
    jobs = [Job(problem, other, usual_precision(trial, other, problem)) for other in others for problem in problems]
    jobs += [
        Job(problem, backend, usual_precision(trial, backend, problem), variant)
        for problem in problems
        for variant in problem.settings.get("variants", [])
    ]
    compile_kernels(trial, jobs)
    time_warm_calls(trial, jobs)

    def find_crossovers(*names: str) -> Finished:
        flags = ["--backend", backend, "--device", trial.devices[backend]["index"], "--json", "--longest", "0.1"]
        flags += ["--precision", trial.precisions_of(backend)[0], "--benchmark", *names]
        return trial.run([trial.orrery, "devices", *flags], {"ORRERY_CUDA_VENDOR": "0"})

    names = ["custom-kernel"] if trial.is_rehearsal else trial.problem_names("benchmark")
    in_parallel(find_crossovers, names)  # Only to compile.
    done = find_crossovers(*names)
    for row in done.json().get("crossover", []):
        trial.record(row["problem"], "passed", crossover=row["size"], verdict=row["verdict"])
    if done.status != 0:
        trial.record_problem("crossovers", done)


def read_ncu(output: str) -> dict[str, float]:
    rows = csv.DictReader(line for line in output.splitlines() if line.startswith('"'))
    values = {row.get("Metric Name"): row.get("Metric Value", "n/a").replace(",", "") for row in rows}
    return {name: float(values[metric]) for name, metric in NCU_METRICS.items() if values.get(metric, "n/a") != "n/a"}


def profile(trial: Trial) -> None:
    """The time of each kernel of each problem, and Nsight Compute's counters for the hottest."""
    problems, backend = prepare_problems(trial), main_backend(trial)
    timing = {"ORRERY_TIME_KERNELS": "1"}
    time_warm_calls(trial, [Job(p, backend, usual_precision(trial, backend, p), timing, calls=1) for p in problems])
    if backend != "cuda" or not (program := shutil.which("ncu")):
        trial.record("ncu", "skipped", problem="it needs a CUDA device, and Nsight Compute in PATH")
        return

    kernels = [
        (time["seconds"], kernel, time["launches"], problem)
        for problem in problems
        for row in trial.rows_of("profile", name=problem.name)
        for kernel, time in row.get("kernels", {}).items()
    ]
    # Each kernel once, in the problem where it takes longest.
    hottest = {entry[1]: entry for entry in sorted(kernels, key=lambda entry: entry[0])}
    for _, kernel, launches, problem in sorted(hottest.values(), key=lambda entry: -entry[0])[:HOTTEST_KERNELS]:
        flags = ["--clock-control", "none", "--cache-control", "none", "--csv", "--print-units", "base"]
        flags += ["--kernel-name", f"orrery_{kernel}", "--launch-skip", str(min(launches // 2, 20))]
        flags += ["--launch-count", "1", "--kill", "yes", "--metrics", ",".join(NCU_METRICS.values())]
        run = ["run", *problem.arguments(trial), "--backend", "cuda", "-o", trial.scratch / f"{kernel}.h5", "--force"]
        done = trial.run([program, *flags, trial.orrery, *run])
        if counters := read_ncu(done.output):
            trial.record(f"{kernel} in {problem.name}", "passed", counters=counters)
        else:
            trial.record_problem(f"{kernel} in {problem.name}", done)
