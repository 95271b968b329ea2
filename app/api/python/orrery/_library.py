"""Bindings for orrery.h through ctypes, which releases the GIL in every call."""

from __future__ import annotations

import ctypes
import json
import os
import re
import sys
from collections.abc import Callable, Mapping
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import BackendError, ProjectError, RunError

StrPath = str | os.PathLike[str]

OK, FAILED, BAD_INPUT, NO_BACKEND, INTERRUPTED = 0, 1, 2, 3, 130

# Indexed by `orrery_array.type`. The next value means text.
NUMBER_TYPES = (np.float32, np.float64, np.complex64, np.complex128, np.int64)


class Array(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("type", c_int),
        ("rank", c_size_t),
        ("shape", POINTER(c_size_t)),
        ("item_bytes", c_size_t),
        ("unit", c_char_p),
    )


class Argument(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("array", Array), ("tensor", c_void_p))


ProgressCallback = ctypes.CFUNCTYPE(None, c_double, c_double, c_char_p, c_void_p)

_OUT = POINTER(c_void_p)
_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "version": (c_char_p, []),
    "last_error": (c_char_p, []),
    "last_error_json": (c_void_p, []),
    "free_text": (None, [c_void_p]),
    "models": (c_int, [_OUT]),
    "devices": (c_int, [c_char_p, c_void_p, _OUT]),
    "set_defaults": (c_int, [c_char_p]),
    "add_cuda_folder": (c_int, [c_char_p]),
    "memory": (c_int, [_OUT]),
    "free_pool": (c_int, []),
    "project_from_file": (c_int, [c_char_p, _OUT]),
    "project_from_text": (c_int, [c_char_p, c_char_p, _OUT]),
    "project_set": (c_int, [c_void_p, c_char_p, c_char_p]),
    "project_bind": (c_int, [c_void_p, c_char_p, POINTER(Array)]),
    "project_borrow": (c_int, [c_void_p, c_char_p, POINTER(Array)]),
    "project_bind_table": (c_int, [c_void_p, c_char_p, POINTER(Array), c_char_p]),
    "project_bind_tensor": (c_int, [c_void_p, c_char_p, c_void_p]),
    "project_free": (None, [c_void_p]),
    "token_new": (c_int, [_OUT]),
    "cancel": (c_int, [c_void_p]),
    "token_free": (None, [c_void_p]),
    "run": (c_int, [c_void_p, c_char_p, c_void_p, ProgressCallback, c_void_p, _OUT]),
    "start": (c_int, [c_void_p, c_char_p, c_void_p, _OUT]),
    "step": (c_int, [c_void_p, c_void_p, c_size_t, c_void_p, c_void_p]),
    "stepper_apply": (c_int, [c_void_p, c_void_p]),
    "stepper_describe": (c_int, [c_void_p, _OUT]),
    "stepper_result": (c_int, [c_void_p, _OUT]),
    "stepper_array": (c_int, [c_void_p, c_char_p, _OUT]),
    "stepper_free": (None, [c_void_p]),
    "result_open": (c_int, [c_char_p, _OUT]),
    "result_describe": (c_int, [c_void_p, _OUT]),
    "result_notes": (c_int, [c_void_p, POINTER(POINTER(c_char_p)), POINTER(c_size_t)]),
    "result_array": (c_int, [c_void_p, c_char_p, POINTER(Array)]),
    "result_evaluate": (c_int, [c_void_p, c_char_p, _OUT]),
    "result_save": (c_int, [c_void_p, c_char_p, c_char_p]),
    "result_free": (None, [c_void_p]),
}

library = ctypes.CDLL(str(Path(__file__).parent / "lib" / "liborrery.so.0"))
for _name, (_returns, _takes) in _SIGNATURES.items():
    _function = getattr(library, f"orrery_{_name}")
    _function.restype, _function.argtypes = _returns, _takes


class Outcome(NamedTuple):
    """The outcome of one call. The error message is thread-local, so it is fetched at once."""

    status: int
    message: str = ""
    key: str | None = None
    fix: dict[str, Any] | None = None

    def error(self) -> Exception:
        if self.status == NO_BACKEND:
            return BackendError(self.message)
        return (ProjectError if self.status == BAD_INPUT else RunError)(self.message, self.key, self.fix)


_SUCCESS = Outcome(OK)


def attempt(function: Callable[..., int], *arguments: object) -> Outcome:
    status = function(*arguments)
    return _SUCCESS if status == OK else _failure(status)


def _failure(status: int) -> Outcome:
    text = c_void_p(library.orrery_last_error_json())
    if not text:
        return Outcome(status, library.orrery_last_error().decode(errors="replace"))
    report = take_json(text)
    # The user has not written the text of a project that was made from arguments, so its lines mean nothing.
    message = re.sub(r"^project(:\d+)?: ", "", report["message"])
    return Outcome(status, message, report["key"], report["fix"])


def call(function: Callable[..., int], *arguments: object) -> None:
    if (status := function(*arguments)) != OK:
        raise _failure(status).error()


class Handle:
    """Owns a C handle, and can be passed as an argument in its place."""

    __slots__ = ("_as_parameter_", "_free", "arrays")

    def __init__(self, pointer: c_void_p, free: Callable[[c_void_p], None]) -> None:
        self._as_parameter_, self._free = pointer, free
        self.arrays: list[object] = []
        """What the library may have borrowed."""

    # At exit a run on another thread may still use it.
    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_finalizing():
            self._free(self._as_parameter_)


def make(function: Callable[..., int], free: Callable[[c_void_p], None], *arguments: object) -> Handle:
    pointer = c_void_p()
    call(function, *arguments, byref(pointer))
    return Handle(pointer, free)


def describe_array(array: NDArray[Any]) -> Array:
    """The array must be contiguous, and outlive the description."""
    shape = (c_size_t * array.ndim)(*array.shape)
    return Array(array.ctypes.data, NUMBER_TYPES.index(array.dtype.type), array.ndim, shape)


def take_json(text: c_void_p) -> dict[str, Any]:
    try:
        parsed: dict[str, Any] = json.loads(ctypes.string_at(text))
        return parsed
    finally:
        library.orrery_free_text(text)


def ask_json(function: Callable[..., int], *arguments: object) -> dict[str, Any]:
    text = c_void_p()
    call(function, *arguments, byref(text))
    return take_json(text)


def encode(text: object, what: str) -> bytes:
    """Encodes a string or a path for C."""
    if not isinstance(text, str | os.PathLike):
        raise ProjectError(f"{what}: this is of type {type(text).__name__}\n  Give a string.")
    try:
        encoded = os.fsencode(text) if isinstance(text, os.PathLike) else text.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise ProjectError(f"{what}: {error}\n  Give a string that is valid Unicode.") from None
    if b"\0" in encoded:
        raise ProjectError(f"{what}: this contains a null byte\n  Remove it.")
    return encoded


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"this is of type {type(value).__name__}")


_to_json = json.JSONEncoder(default=_plain, allow_nan=False).encode


def encode_options(options: Mapping[str, object]) -> bytes:
    members = []
    for name, value in options.items():
        try:
            # JSON has no infinity, but keys that allow it accept "inf".
            text = '"inf"' if isinstance(value, float) and value == np.inf else _to_json(value)
            members.append(f"{_to_json(name)}: {text}")
        except (TypeError, ValueError) as error:
            raise ProjectError(f"{name}: {error}\n  Give a number, a string, True or False.") from None
    return ("{" + ", ".join(members) + "}").encode()


def _add_cuda_folders() -> None:
    """Finds NVIDIA's pip or conda packages even if their environment was not activated, as under Jupyter."""
    folders = [folder for entry in sys.path if entry for folder in sorted(Path(entry).glob("nvidia/*/lib"))]
    for folder in [*folders, Path(sys.prefix, "lib")]:
        call(library.orrery_add_cuda_folder, os.fsencode(folder))


_add_cuda_folders()


def version() -> str:
    return str(library.orrery_version().decode())
