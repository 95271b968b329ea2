"""Models, devices, and process-wide state."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import byref, c_void_p
from typing import Any

from ._library import Handle, ask_json, attempt, call, encode_options, library, take_json
from ._waiting import Post, wait_for


def models() -> dict[str, Any]:
    """As `orrery models --json`: each model's keys, units, defaults and results."""
    return ask_json(library.orrery_models)


def devices(
    *,
    selftest: bool | str | Sequence[str] = False,
    benchmark: bool | str | Sequence[str] = False,
    save: bool = False,
    report: bool = False,
    ceilings: bool = False,
    backend: str | None = None,
    device: int | None = None,
    precision: str | None = None,
) -> dict[str, Any]:
    """As `orrery devices --json`. `selftest` and `benchmark` are True, or prefixes of problem names.

    A failed problem raises no exception; its row reports the failure.
    """
    trials = {"selftest": selftest, "benchmark": benchmark, "save": save, "report": report, "ceilings": ceilings}
    options = encode_options({**trials, "backend": backend, "device": device, "precision": precision})

    def work(token: Handle, _post: Post) -> dict[str, Any]:
        text = c_void_p()
        outcome = attempt(library.orrery_devices, options, token, byref(text))
        if not text:
            raise outcome.error()
        return take_json(text)

    return wait_for(work)


def benchmark(
    *problems: str,
    save: bool = False,
    backend: str | None = None,
    device: int | None = None,
    precision: str | None = None,
) -> dict[str, Any]:
    """Times each GPU against the CPU. With `save`, the backend `auto` uses these measurements."""
    return devices(benchmark=problems, save=save, backend=backend, device=device, precision=precision)


def set_defaults(**compute: object) -> None:
    """Sets keys of `[compute]` for all later runs whose projects lack them. None removes a default."""
    call(library.orrery_set_defaults, encode_options(compute))


def memory() -> dict[str, Any]:
    """The bytes that each open GPU uses, keeps in its pool, and has free."""
    return ask_json(library.orrery_memory)


def free_pool() -> None:
    """Releases the memory that is pooled for later runs."""
    call(library.orrery_free_pool)
