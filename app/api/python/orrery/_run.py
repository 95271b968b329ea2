"""Running a project."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from ctypes import byref, c_void_p
from typing import NamedTuple

from ._errors import ProjectError, RunError, warn_of
from ._library import FAILED, Handle, Outcome, ProgressCallback, StrPath, attempt, encode_options, library
from ._project import Borrow, make_project
from ._result import Result
from ._waiting import Post, wait_for

_NO_CALLBACK = ProgressCallback()


class Progress(NamedTuple):
    """The argument of `run`'s `progress` callback."""

    fraction: float
    seconds_left: float | None
    activity: str

    def __float__(self) -> float:
        return self.fraction


def run(
    project: StrPath | None = None,
    *,
    model: str | None = None,
    setup: Mapping[str, object] | None = None,
    parameters: Mapping[str, object] | None = None,
    study: Mapping[str, object] | None = None,
    set: Mapping[str, object] | None = None,
    output: StrPath | None = None,
    resume: bool = False,
    force: bool = False,
    max_time: float | None = None,
    progress: Callable[[Progress], object] | None = None,
    verbose: bool = False,
    allow_kernel_source: bool = False,
    copy: bool = True,
    **compute: object,
) -> Result:
    """Runs a project file, or a `model` with its `setup`.

    Args:
        project: The path of a `.orrery` file.
        model: A model's name, instead of a project file.
        setup: Keys of `[setup]`. A key that takes data accepts any array-like value.
        parameters: Keys of `[parameters]`.
        study: Keys of `[study]`, for a sweep or a fit.
        set: Any keys, by their dotted paths, as with `--set`.
        output: A result file. Without one the result stays in memory, and nothing is written.
        resume: Continue from the output's checkpoint.
        force: Replace the output.
        max_time: Stop after this many seconds. `attrs["status"]` is then `interrupted`.
        progress: Called on this thread, a few times a second. If it returns False, the run is interrupted.
        verbose: Also report timings, compilations and transfers.
        allow_kernel_source: Allow the project's own CUDA or GLSL source to run.
        copy: If False, large arrays are read where they are, and the result cannot be saved once they have changed.
        **compute: Keys of `[compute]`: `backend`, `device`, `precision`, `threads`, `accept` and the others.

    Raises:
        ProjectError: The project or its data were refused.
        BackendError: The requested backend is unavailable.
        RunError: The run failed. This and ProjectError have the `key` at fault, and a `fix` to pass as `set`.

    Warns:
        OrreryWarning: For each warning about your model or data.
    """
    if progress is not None and not callable(progress):
        raise ProjectError("progress: this is not callable\n  Give a function of one argument.")
    tables = {"parameters": parameters, "setup": setup, "study": study}
    given = {name: table for name, table in tables.items() if table is not None}
    # A result in memory needs its own copy of the inputs, since the caller may change them before saving it.
    handle = make_project(
        project, model, given, {} if set is None else set, Borrow.CONVERTED if copy and output is None else Borrow.ALL
    )
    flags = {"resume": resume, "force": force, "verbose": verbose, "allow_kernel_source": allow_kernel_source}
    asked = {**flags, "output": output, "max_time": max_time}.items()
    options = encode_options(
        compute | {name: value for name, value in asked if value is not False and value is not None}
    )

    def work(token: Handle, post: Post) -> tuple[Outcome, Handle | None]:
        def report(fraction: float, seconds_left: float, activity: bytes, _user: object) -> None:
            state = Progress(fraction, seconds_left if seconds_left >= 0 else None, activity.decode(errors="replace"))
            post(lambda: None if progress is None else progress(state))

        pointer = c_void_p()
        callback = _NO_CALLBACK if progress is None else ProgressCallback(report)
        outcome = attempt(library.orrery_run, handle, options, token, callback, None, byref(pointer))
        return outcome, Handle(pointer, library.orrery_result_free) if pointer else None

    outcome, made = wait_for(work)
    if made is None:
        raise outcome.error()
    made.arrays = handle.arrays if output is None else []
    result = Result(made)
    if outcome.status == FAILED:
        error = RunError(outcome.message, outcome.key, outcome.fix)
        error.result = result
        raise error
    warn_of(result.notes)
    return result
