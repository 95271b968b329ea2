"""Times whole calls from Python in one process: python3 -m gpu_trial.warm_calls JOBS

JOBS is a list in JSON. Each job prints a JSON line as soon as it is done.
"""

import json
import os
import re
import sys
import time
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import orrery

from targets import answer_error


def time_job(job: dict[str, Any]) -> dict[str, Any]:
    times = []
    for _ in range(job["calls"]):
        result = None  # Its memory is free for the next call.
        start = time.perf_counter()
        result = orrery.run(job["project"], set=job["set"], verbose=True, max_gpus=1, **job["compute"])
        times.append((time.perf_counter() - start, result.attrs["compute_seconds"]))
    assert result is not None
    # The first call compiles.
    seconds, compute_seconds = min(times[1:] or times)
    found = {"seconds": seconds, "compute_seconds": compute_seconds, "first_seconds": times[0][0]}
    kernels = re.findall(r"^kernel (\w+): (\d+) launches in (\S+) ms", "\n".join(result.notes), re.MULTILINE)
    found["kernels"] = {name: {"launches": int(count), "seconds": float(ms) / 1e3} for name, count, ms in kernels}
    found["notes"] = [note for note in result.notes if not note.startswith("kernel ")]

    arrays = {name: result.view(name) for name in result}
    if job["answer"]:
        found["answer"] = float(eval(job["answer"], {"np": np, "r": SimpleNamespace(**arrays)}))
    if job["target"]:
        found["error"] = answer_error(job["target"], arrays)
        if not found["error"] <= job["target"]["allowed"]:
            found["problem"] = f"wrong answer: {job['target']['error']} is {found['error']:.3g}"
    if result.attrs["backend"] != job["compute"]["backend"]:
        found["problem"] = f"it ran on {result.attrs['backend']}"
    return found


def main() -> None:
    for job in json.loads(sys.argv[1]):
        try:
            with patch.dict(os.environ, job["variables"]):
                found = time_job(job)
        except (orrery.ProjectError, orrery.BackendError, orrery.RunError) as error:
            found = {"problem": str(error)}
        print(json.dumps(found), flush=True)


if __name__ == "__main__":
    main()
