"""Exceptions and warnings, with the same messages as the command line."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._result import Result


class FixableError(Exception):
    """An error that may name the key at fault and a fix."""

    key: str | None
    """The dotted path of the setting at fault."""
    fix: dict[str, Any]
    """Values with which the run should complete, to pass to `run` as `set`. Empty if none are known."""

    def __init__(self, message: str, key: str | None = None, fix: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.key, self.fix = key, fix or {}

    def __reduce__(self) -> tuple[type[FixableError], tuple[object, ...]]:
        # Pickle everything except the result, which cannot be pickled.
        return type(self), (str(self), self.key, self.fix)


class ProjectError(FixableError, ValueError):
    """An argument, a project or its data were refused. Nothing was run or written."""

    __module__ = "orrery"


class BackendError(RuntimeError):
    """The requested backend is unavailable."""

    __module__ = "orrery"


class RunError(FixableError, RuntimeError):
    """A run or a write failed. `result` is the partial result, if there is one."""

    __module__ = "orrery"
    result: Result | None = None


class OrreryWarning(UserWarning):
    """A warning about your model or data. The computation itself is correct."""

    __module__ = "orrery"


def warn_of(notes: Iterable[str]) -> None:
    """Issues the warnings among these notes, in the name of the caller's caller."""
    for note in notes:
        if note.startswith("warning: "):
            warnings.warn(note.removeprefix("warning: "), OrreryWarning, stacklevel=3)
