"""Running a project step by step, in the user's own loop."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Mapping
from ctypes import byref, c_void_p
from functools import partial
from time import perf_counter
from typing import Any, NoReturn

from numpy.typing import NDArray

from ._arguments import Arguments
from ._dlpack import DeviceArray, live_array
from ._errors import ProjectError, warn_of
from ._library import OK, Array, Handle, Outcome, StrPath, ask_json, attempt, call, encode, encode_options, library
from ._project import Borrow, make_changes, make_project
from ._result import Result
from ._waiting import Post, wait_for

# After a step that took less than this, the next one with as few values runs on the caller's thread. That is quicker,
# and Ctrl-C then waits for its end.
_QUICK_SECONDS = 2e-3

# These have no declared types, whose checks would take longer than a small filter's step. They get only ctypes objects.
_step, _result_notes, _result_array = (library[f"orrery_{name}"] for name in ("step", "result_notes", "result_array"))


class _KnownView:
    """A dataset's view, which serves again for as long as the library describes the same memory and shape."""

    __slots__ = ("ask", "now", "shape", "shape_then", "then", "view")

    def __init__(self, result: Handle, name: str, view: NDArray[Any]) -> None:
        self.view, self.now = view, bytearray(ctypes.sizeof(Array))
        array = Array.from_buffer(self.now)
        self.ask = partial(_result_array, result._as_parameter_, name.encode(), byref(array))
        self.ask()
        extents = ctypes.c_char * (array.rank * ctypes.sizeof(ctypes.c_size_t))
        self.shape = extents.from_address(ctypes.cast(array.shape, c_void_p).value or 0) if array.rank else extents()
        self.then, self.shape_then = bytes(self.now), self.shape.raw


class Stepper(Mapping[str, NDArray[Any]]):
    """A project that keeps its state between steps. `stepper[name]` is a copy of a result of the latest step.

    Use it from one thread at a time.
    """

    __module__ = "orrery"

    def __init__(self, handle: Handle) -> None:
        self._handle, self._pointer = handle, handle._as_parameter_
        described = ask_json(library.orrery_stepper_describe, handle)
        self._first: str = next(iter(described["arguments"]), "data")
        self._has_state: bool = described["has_state"]
        self._result = Handle(c_void_p(), lambda _: None)
        self._result.arrays.append(handle)
        call(library.orrery_stepper_result, handle, byref(self._result._as_parameter_))
        self._arguments = Arguments({})
        self._is_quick = False
        self._note_count, self._warned = ctypes.c_size_t(), 0
        self._count_notes = partial(
            _result_notes,
            self._result._as_parameter_,
            byref(ctypes.POINTER(ctypes.c_char_p)()),
            byref(self._note_count),
        )
        self._views: dict[str, _KnownView] = {}

    def step(self, first: object = None, /, **arguments: object) -> Stepper:
        """Takes one step, and returns the stepper. `orrery.models()` lists each model's arguments.

        After a ProjectError or Ctrl-C another step may follow. After a RunError only the results can be read.
        """
        if first is not None:
            if self._first in arguments:
                raise ProjectError(f"{self._first}: this argument is given twice\n  Give it once.", self._first)
            arguments[self._first] = first
        changes = None
        if not self._has_state:
            changes = make_changes({f"setup.{name}": value for name, value in arguments.items()}, Borrow.ALL)
            self._warned = 0
        elif not self._arguments.refill(arguments):
            self._arguments = Arguments(arguments)
        given, began = self._arguments, perf_counter()
        if self._is_quick and given.is_small:
            outcome = attempt(_step, self._pointer, given.address, given.c_count, None, None)
        else:
            outcome = wait_for(
                lambda token, _: attempt(library.orrery_step, self._handle, given.address, given.count, changes, token)
            )
        self._is_quick = perf_counter() - began < _QUICK_SECONDS
        if outcome.status != OK:
            raise outcome.error()
        self._count_notes()
        if self._note_count.value > self._warned:
            warn_of(self._new_notes())
        return self

    def _new_notes(self) -> list[str]:
        notes, first = self.notes, self._warned
        self._warned = len(notes)
        return notes[first:]

    def set(self, key: str, value: object) -> None:
        """Changes a key of `setup` or `parameters`, by its dotted path, from the next step on."""
        changes = make_changes({key: value}, Borrow.NOTHING)
        call(library.orrery_stepper_apply, self._handle, changes)
        self._is_quick = False
        warn_of(self._new_notes())

    def array(self, name: str) -> NDArray[Any] | DeviceArray:
        """A part of the state itself, which may be written between steps. On CUDA it stays on the device."""
        handle = self._handle

        def export() -> int:
            tensor = c_void_p()
            call(library.orrery_stepper_array, handle, encode(name, "name"), byref(tensor))
            return tensor.value or 0

        return live_array(export)

    def __getitem__(self, name: str) -> NDArray[Any]:
        # A dataset mostly stays in its place, so its view is made once.
        known = self._views.get(name)
        if known is not None and known.ask() == OK and known.now == known.then and known.shape.raw == known.shape_then:
            return known.view.copy()
        view = self._latest().view(name)
        if view.dtype.kind == "S":
            return self._latest()[name]
        self._views[name] = _KnownView(self._result, name, view)
        return view.copy()

    def _latest(self) -> Result:
        return Result(self._result)

    @property
    def notes(self) -> list[str]:
        """Where it runs and why. Warnings begin with `warning:`."""
        return self._latest().notes

    @property
    def attrs(self) -> dict[str, Any]:
        return self._latest().attrs

    @property
    def units(self) -> dict[str, str]:
        return self._latest().units

    @property
    def columns(self) -> dict[str, list[str]]:
        return self._latest().columns

    def __contains__(self, name: object) -> bool:
        return name in self._latest()

    def __iter__(self) -> Iterator[str]:
        return iter(self._latest())

    def __len__(self) -> int:
        return len(self._latest())

    def __repr__(self) -> str:
        return repr(self._latest()).replace("orrery.Result", "orrery.Stepper", 1)

    def _repr_html_(self) -> str:
        return self._latest()._repr_html_()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Stepper cannot be pickled or copied. Use dict(stepper) for its results")

    __eq__ = object.__eq__
    __hash__ = object.__hash__


def start(
    project: StrPath | None = None,
    *,
    model: str | None = None,
    setup: Mapping[str, object] | None = None,
    parameters: Mapping[str, object] | None = None,
    set: Mapping[str, object] | None = None,
    allow_kernel_source: bool = False,
    **compute: object,
) -> Stepper:
    """Prepares a project to be taken step by step. It has the arguments of `run`, without the data of the steps."""
    tables = {name: table for name, table in {"parameters": parameters, "setup": setup}.items() if table is not None}
    handle = make_project(project, model, tables, {} if set is None else set, Borrow.NOTHING)
    options = encode_options({**compute, "allow_kernel_source": allow_kernel_source})

    def work(token: Handle, _post: Post) -> tuple[Outcome, Handle | None]:
        pointer = c_void_p()
        outcome = attempt(library.orrery_start, handle, options, token, byref(pointer))
        return outcome, Handle(pointer, library.orrery_stepper_free) if pointer else None

    outcome, made = wait_for(work)
    if made is None:
        raise outcome.error()
    stepper = Stepper(made)
    warn_of(stepper._new_notes())
    return stepper
