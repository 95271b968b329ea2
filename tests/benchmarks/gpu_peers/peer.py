"""What a family's `prepare(name, inputs, cpu, short)` returns, and the project that it reads."""

import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Peer:
    description: str
    call: Callable[[], dict]  # The whole run. Its results have the names of Orrery's.
    check: Callable[[dict], tuple[float, float]]  # Of a short run: the error, and how much is allowed.
    answer: Callable[[dict], float] | None = None
    remarks: Collection[str] = ()  # Read after the calls: where they departed from the description.


def read_project(family, name):
    return tomllib.loads((Path(__file__).parent.parent / family / f"{name}.orrery").read_text())
