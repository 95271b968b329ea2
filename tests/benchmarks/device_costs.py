"""What a run asks of a GPU, counted on the stand-in CUDA driver: device_costs.py PROJECT [FLAGS OF `orrery run`]

It gives the driver's counters and, for each kernel, what the real NVRTC says of it for sm_90. Nothing here is a GPU's
timing. The stand-in is slow, so shorten the run with --set, or skip kernels: STAND_IN_SKIP='line_pass*', or '*'.
STAND_IN_COUNT=1 adds the barriers and bank conflicts of each launch's first workgroup, also of a skipped one.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ.get("ORRERY_BUILD", Path(__file__).parents[2] / "build")).resolve()
STAND_IN = BUILD / "tests/cuda_stand_in"


class RunError(Exception):
    pass


@dataclass
class KernelCosts:
    name: str
    launches: int
    groups: int  # In the median launch.
    threads: int
    shared_bytes: int
    barriers: int
    shared_cycles: int
    bank_conflicts: int
    registers: int
    spill_bytes: int
    stack_bytes: int  # Local memory, which spills and indexed arrays take: LDL and STL instructions.


@dataclass
class Costs:
    counters: dict[str, int]
    kernels: list[KernelCosts]
    seconds: float  # The result's compute_seconds, as CPU time outside the driver.
    output: str


def kernel_costs(reported: dict) -> KernelCosts:
    compiler_log = Path(reported.pop("library")).with_suffix(".txt").read_text()
    pattern = r"(\d+) bytes stack frame, (\d+) bytes spill stores.*?Used (\d+) registers"
    found = re.search(pattern, compiler_log, re.DOTALL)
    if found is None:
        raise RunError("The build found no real NVRTC. Install the CUDA toolkit, and configure again.")
    stack, spills, registers = map(int, found.groups())
    sizes = [groups for groups, launches in reported.pop("launches_by_groups") for _ in range(launches)]
    return KernelCosts(
        **reported,
        launches=len(sizes),
        groups=statistics.median_low(sizes),
        registers=registers,
        spill_bytes=spills,
        stack_bytes=stack,
    )


def costs_of(arguments: list[str], backend: str = "cuda", settings: dict[str, str] | None = None) -> Costs:
    """Runs `orrery run ARGUMENTS` on one thread. `settings` are further environment variables."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        preloaded = [*os.environ.get("LD_PRELOAD", "").split(), str(STAND_IN / "libstand_in_driver.so")]
        environment = {
            "ORRERY_CUDA_LIB_DIR": str(STAND_IN),
            "ORRERY_CACHE_DIR": folder,
            "LD_PRELOAD": " ".join(preloaded),
            "STAND_IN_REPORT": str(report),
            "STAND_IN_MEMORY": str(16 << 30),
        }
        command = [str(BUILD / "orrery"), "run", *arguments, "--backend", backend, "--threads", "1"]
        command += ["--verbose", "--json", "-o", f"{folder}/result.h5"]
        done = subprocess.run(command, env=os.environ | environment | (settings or {}), capture_output=True, text=True)
        if done.returncode != 0:
            raise RunError((done.stdout + done.stderr)[-2000:])
        counters = json.loads(report.read_text()) if report.exists() else {"kernels": []}
    kernels = sorted(map(kernel_costs, counters.pop("kernels")), key=lambda kernel: -kernel.launches)
    counters["launches"] = sum(kernel.launches for kernel in kernels)
    seconds = float(re.findall(r'"compute_seconds": *([^,\s}]+)', done.stdout)[-1])
    return Costs(counters, kernels, seconds, done.stdout + done.stderr)


def main() -> None:
    try:
        costs = costs_of(sys.argv[1:])
    except RunError as error:
        sys.exit(str(error))
    print(*(f"{name} {count}," for name, count in costs.counters.items()), f"host {1e3 * costs.seconds:.1f} ms")
    headings = [name for name in KernelCosts.__annotations__ if name != "name"]
    print(*headings, "name")
    for kernel in costs.kernels:
        print(*(f"{getattr(kernel, name):>{len(name)}}" for name in headings), kernel.name)


if __name__ == "__main__":
    main()
