"""Runs, checks and times every model on this machine's GPU, in about eight minutes.

Exit status: 0 every stage passed; 1 something failed; 2 bad usage; 3 no GPU; 4 nothing failed, but some was skipped.
"""

import argparse
import json
import os
import shutil
import sys
import tarfile
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from . import checks, report, timings
from .trial import Trial

# With the seconds that each may take. What one leaves over, the next may use.
STAGES: dict[str, tuple[Callable[[Trial], None], float]] = {
    "card": (timings.card, 10),
    "selftest": (checks.selftest, 35),
    "cases": (checks.cases, 125),
    "benchmarks": (timings.benchmarks, 90),
    "peers": (timings.peers, 35),
    "variants": (timings.variants, 90),
    "profile": (timings.profile, 40),
    "sanitizer": (checks.sanitizer, 55),
}
BACKENDS = ("cuda", "vulkan")
EXIT_STATUSES = {"passed": 0, "failed": 1, "skipped": 4}
NO_GPU = 3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("gpu-trial", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--orrery", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--only", action="append", choices=STAGES, metavar="STAGE", help=", ".join(STAGES))
    parser.add_argument("--backend", action="append", choices=BACKENDS, help="default: both")
    parser.add_argument("-o", "--output", type=Path, default=Path("gpu-trial-results"), help="a new or empty folder")
    parser.add_argument("--cases", action="append", type=Path, default=[], help="a folder of more acceptance cases")
    parser.add_argument("--time-scale", type=float, default=1, help="multiplies the deadlines, for a slower machine")
    parser.add_argument("--rehearse", action="store_true", help="a few small problems, on a software device too")
    parser.add_argument("--commit", default="unknown", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.output.exists() and not (args.output.is_dir() and not any(args.output.iterdir())):
        parser.error(f"{args.output} exists and is not an empty folder. Name another with -o")
    if not 0 < args.time_scale < 1000:
        parser.error("--time-scale must be between 0 and 1000")
    return args


def find_devices(trial: Trial, backends: list[str]) -> list[str]:
    """Fills in the trial's devices, and returns why the other backends have none."""
    done, reasons = trial.run([trial.orrery, "devices", "--json"]), []
    for backend in backends:
        listed = [device for device in done.json().get("devices", []) if device["backend"] == backend]
        for device in listed:
            is_real = not device["software"] and "no GPU" not in device["name"]
            if device["usable"] and (is_real or trial.is_rehearsal):
                trial.devices.setdefault(backend, device)
        if backend not in trial.devices:
            causes = [device["reason"] or f"{device['name']} is not a GPU" for device in listed]
            reasons.append(f"{backend}: {'; '.join(causes) or done.problem()}")
            trial.record(backend, "skipped", problem=reasons[-1])
    return reasons


def run_stages(trial: Trial, names: list[str], time_scale: float) -> dict[str, dict[str, object]]:
    outcomes: dict[str, dict[str, object]] = {}
    trial.deadline = time.monotonic()
    for name in names:
        work, seconds = STAGES[name]
        start, trial.stage = time.monotonic(), name
        trial.deadline += seconds * time_scale
        try:
            work(trial)
        except Exception:  # The other stages must still get their time on the card.
            trial.record("the trial itself", "failed", problem=traceback.format_exc()[-600:])
        if not trial.rows_of(name):
            trial.record("everything", "skipped", problem="the stage gave no result")
        rows, seconds = trial.rows_of(name), time.monotonic() - start
        outcomes[name] = {"status": report.status_of(rows), "seconds": seconds}
        print(report.stage_line(name, rows, seconds), flush=True)
    return outcomes


def main() -> int:
    args = parse_arguments()
    names = [name for name in STAGES if name in (args.only or STAGES)]
    logs = args.output.resolve() / "logs"
    logs.mkdir(parents=True)
    with tempfile.TemporaryDirectory(prefix="gpu-trial-") as scratch:
        # Neither the user's defaults nor saved measurements may change what is tried.
        for name in ("BACKEND", "DEVICE", "THREADS", "CUDA_VENDOR", "DEVICE_POOL", "TIME_KERNELS"):
            os.environ.pop(f"ORRERY_{name}", None)
        os.environ["ORRERY_CACHE_DIR"] = str(Path(scratch, "cache"))
        trial = Trial(args.orrery.resolve(), logs, Path(scratch), args.rehearse, args.cases)
        reasons = find_devices(trial, [backend for backend in BACKENDS if backend in (args.backend or BACKENDS)])
        if not trial.devices:
            print("FAILED: there is no GPU to try.", *reasons, sep="\n  ")
            return NO_GPU
        stages = run_stages(trial, names, args.time_scale)

    status = report.status_of(trial.rows)
    verdict = {"passed": "PASSED", "failed": "FAILED", "skipped": "INCOMPLETE"}[status]
    verdict += f": {', '.join(names)} on {' and '.join(trial.devices)}, commit {args.commit}."
    verdict += " This was a rehearsal, and its times say nothing of a GPU." * trial.is_rehearsal
    text = f"{report.table(trial)}\n{verdict}".strip()
    summary = {"status": status, "commit": args.commit, "rehearsal": trial.is_rehearsal, "devices": trial.devices}
    (args.output / "summary.json").write_text(json.dumps(summary | {"stages": stages, "results": trial.rows}))
    (args.output / "table.txt").write_text(text + "\n", encoding="utf-8")
    with tarfile.open(args.output / "logs.tar.gz", "w:gz") as archive:
        archive.add(logs, "logs")
    shutil.rmtree(logs)
    print(text)
    return EXIT_STATUSES[status]


if __name__ == "__main__":
    sys.exit(main())
