"""What a run asks of a GPU, counted on the stand-in CUDA driver: device_costs.py PROJECT [FLAGS OF `orrery run`]

It gives the backend's counters, and for each kernel what the real NVRTC says of it for sm_90. Nothing here is a timing.
The stand-in is slow, so shorten the run with --set; two lengths give the cost of a step.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

BUILD = Path(os.environ.get("ORRERY_BUILD", Path(__file__).parents[2] / "build"))


def traced_run(arguments: list[str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        stand_in = {
            "ORRERY_CUDA_LIB_DIR": str(BUILD / "tests/cuda_stand_in"),
            "ORRERY_CACHE_DIR": folder,
            "STAND_IN_TRACE": "1",
        }
        command = [str(BUILD / "orrery"), "run", *arguments, "--backend", "cuda", "--verbose", "-o", f"{folder}/r.h5"]
        done = subprocess.run(command, env=os.environ | stand_in, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr[-2000:])
    return done.stderr


def described(library: str) -> str:
    report = Path(library).with_suffix(".txt").read_text()
    found = re.search(r"(\d+) bytes stack frame, (\d+) bytes spill stores.*?Used (\d+) registers", report, re.DOTALL)
    if found is None:
        sys.exit("The build found no real NVRTC. Install the CUDA toolkit, and configure again.")
    stack, spills, registers = found.groups()
    parameters = " ".join(re.findall(r"(\w+);", report[: report.index("}")])[:5])
    return f"{registers:>9} {spills:>7} {stack:>6}  {parameters}"


def main() -> None:
    said = traced_run(sys.argv[1:])
    print(*re.findall(r"\d+ launches.* fetched", said))
    launches = re.findall(r"^launch (\d+) (\d+) (\d+) (.*)$", said, re.MULTILINE)
    print("launches  groups threads  shared registers spilled  stack  first parameters")
    for library, count in Counter(launch[3] for launch in launches).most_common():
        groups, threads, shared = max(tuple(map(int, launch[:3])) for launch in launches if launch[3] == library)
        print(f"{count:>8} {groups:>7} {threads:>7} {shared:>7} {described(library)}")


if __name__ == "__main__":
    main()
