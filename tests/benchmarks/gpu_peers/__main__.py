"""Times the peers and judges their answers."""

import argparse
import importlib
import json
import math
import sys
import time
import traceback
from pathlib import Path

# The quick ones come first.
FAMILIES = {
    "step-functions": ("step_functions", ["nearest", "betti-l2", "ragged-l1", "gram"]),
    "matrix-profile": ("profiles", ["seismic-ab", "ecg-self", "walk-512k"]),
    "pulse-spatial": ("beams", ["cartesian-silica", "radial-silica", "bbo-shg"]),
    "gross-pitaevskii": (
        "fluids",
        ["wigner-1d", "trap-3d", "uniform-2d", "exciton-photon-2d", "uniform-2048", "uniform-4096", "trap-256"],
    ),
    "pulse": ("fibres", ["supercontinuum", "vector-65536", "coherence"]),
    "filter": ("filters", ["ekf-20", "particles-1000"]),
}


def measure(family, name, args, line):
    """Fills in `line` as it goes, so that what is known survives an exception."""
    from targets import answer_error, load_targets

    module = importlib.import_module(f"{__package__}.{FAMILIES[family][0]}")
    peer = module.prepare(name, args.inputs, args.cpu, args.short)
    line["peer"] = peer.description + (" (rehearsed on the CPU)" if args.cpu else "")
    times = []
    for _ in range(1 if args.cpu and not args.short else 3):
        results = None  # Returns the last call's pinned memory to the pool.
        start = time.perf_counter()
        results = peer.call()
        times.append(time.perf_counter() - start)
    line["seconds"] = min(times[-2:])
    line["peer"] += "".join(f"; {remark}" for remark in sorted(peer.remarks))

    figures, allowed = {}, None
    target = load_targets()[family].get(name)
    if peer.answer:
        figures["answer"] = float(peer.answer(results))
    if args.short:
        error, allowed = peer.check(results)
        figures["error"] = abs(float(error))
    elif target and (error := answer_error(target, results)) is not None:
        figures["error"], allowed = float(error), target["allowed"]
    for key, figure in figures.items():
        if not math.isfinite(figure):
            raise ArithmeticError(f"the {key} is {figure}")
        line[key] = figure
    line["ok"] = bool(figures) and (allowed is None or figures["error"] <= allowed)


def main():
    usage = sys.modules[__package__].__doc__
    parser = argparse.ArgumentParser("gpu_peers", description=usage, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("inputs", metavar="INPUTS", type=Path, nargs="?")
    parser.add_argument("names", metavar="NAME", nargs="*")
    parser.add_argument("--cpu", action="store_true")
    parser.add_argument("--short", action="store_true")
    parser.add_argument("--list", action="store_true", help="print FAMILY NAME for each problem")
    args = parser.parse_intermixed_args()

    problems = [(family, name) for family, (_, names) in FAMILIES.items() for name in names]
    if args.list:
        print("\n".join(map(" ".join, problems)))
        return 0
    if args.inputs is None:
        parser.error("INPUTS is required")
    if unknown := set(args.names).difference(*problems):
        parser.error(f"no such problem or family: {', '.join(sorted(unknown))}")
    if args.names:
        problems = [problem for name in args.names for problem in problems if name in problem]

    status = 0
    for family, name in problems:
        line = {"name": name, "peer": None, "seconds": None, "error": None, "ok": False}
        try:
            measure(family, name, args, line)
        except Exception as problem:
            line["problem"] = f"{type(problem).__name__}: {problem}"[:1000]
            if not isinstance(problem, ImportError):
                traceback.print_exc()
        print(json.dumps(line), flush=True)
        status |= not line["ok"]
    return status


if __name__ == "__main__":
    sys.exit(main())
