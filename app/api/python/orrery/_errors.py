"""What goes wrong, with the command line's messages."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._result import Result


class ProjectError(ValueError):
    """An argument, a project or its data were refused. Nothing was run or written."""

    __module__ = "orrery"


class BackendError(RuntimeError):
    """The backend that was asked for is unavailable."""

    __module__ = "orrery"


class RunError(RuntimeError):
    """A run or a write failed. `result` has what was computed until then, if anything."""

    __module__ = "orrery"
    result: Result | None = None

    def __reduce__(self) -> tuple[type[RunError], tuple[object, ...]]:
        # A result cannot cross to another process, and the message should.
        return RunError, self.args
