"""The benchmarks' targets, and the check of an answer against one."""

import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1] / "acceptance"))

from acceptance import mismatch, read_results

__all__ = ["answer_error", "load_targets", "read_results"]


def load_targets() -> dict[str, dict[str, dict]]:
    """The contents of targets.toml, as {family: {name: target}}."""
    return tomllib.loads(Path(__file__).with_name("targets.toml").read_text())


def answer_error(target: dict, results: dict) -> float | None:
    """The size of the target's `error` on `results` (dataset name to array), or None if it has no such expression.

    The answer is right if this is at most `target["allowed"]`, which NaN is not.
    """
    if "error" not in target:
        return None
    return abs(float(eval(target["error"], {"np": np, "r": SimpleNamespace(**results), "mismatch": mismatch})))
