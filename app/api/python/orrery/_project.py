"""Converts Python values to a project."""

from __future__ import annotations

import ctypes
import numbers
import os
from collections.abc import Callable, Mapping
from json.encoder import encode_basestring
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ProjectError
from ._library import NUMBER_TYPES, Array, Handle, StrPath, call, encode, library, make

# Lists of up to this many items are written into the project's text, where people can read them.
_MAX_INLINE_ITEMS = 32
_MAX_DEPTH = 64


def _string(text: str) -> str:
    return encode_basestring(text).replace("\x7f", "\\u007f")


# The commonest types, which this finds quicker than a chain of tests.
_PLAIN: dict[type, Callable[[Any], str]] = {str: _string, float: repr}


def _numbers_in(value: object) -> NDArray[Any] | None:
    """None unless the value is a rectangular array of numbers. Masked values become NaN."""
    try:
        array = np.asanyarray(value)
    except (TypeError, ValueError):
        return None
    if array.dtype.kind not in "biufc":
        return None
    if array.dtype not in (np.float64, np.float32):
        array = array.astype(np.complex128 if array.dtype.kind == "c" else np.float64, copy=False)
    return np.ascontiguousarray(np.ma.filled(array, np.nan) if hasattr(array, "mask") else array)


def _table(table: object, key: str) -> Mapping[str, object]:
    if not isinstance(table, Mapping) or not all(isinstance(name, str) for name in table):
        raise ProjectError(f"{key}: this must be a table\n  Give a dict whose keys are strings.")
    return table


class _Writer:
    """Writes values as TOML, except arrays, which it collects by key."""

    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}

    def members(self, table: object, key: str) -> list[str]:
        return [
            f"{name if name.isascii() and name.isidentifier() else _string(name)} = {self.value(item, f'{key}.{name}')}"
            for name, item in _table(table, key).items()
            if item is not None
        ]

    def value(self, value: object, key: str) -> str:
        if (as_text := _PLAIN.get(type(value))) is not None:
            return as_text(value)
        if key.count(".") > _MAX_DEPTH:
            raise ProjectError(f"{key[:40]}…: this is nested too deeply\n  Check that it does not contain itself.")
        if isinstance(value, np.ndarray) and value.ndim > 0:
            return self._sequence(value, key)
        if isinstance(value, np.generic | np.ndarray) and value.dtype.kind in "biufcUO":
            value = value.item()
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, str | os.PathLike):
            return _string(os.fsdecode(value))
        if isinstance(value, dict):
            return self._table(value, key)
        if isinstance(value, int | numbers.Integral) and abs(int(value)) < 2**63:
            return str(int(value))
        if isinstance(value, numbers.Real):
            return repr(float(value))
        if isinstance(value, complex):
            return _string(f"{value.real!r} + {value.imag!r}*i")
        if isinstance(value, Mapping):
            return self._table(value, key)
        return self._sequence(value, key)

    def _table(self, table: object, key: str) -> str:
        return "{ " + ", ".join(self.members(table, key)) + " }"

    def _sequence(self, value: object, key: str) -> str:
        array = None if isinstance(value, bytes) else _numbers_in(value)
        is_written = isinstance(value, list | tuple) and array is not None and array.dtype.kind == "f"
        if array is not None and (array.size > _MAX_INLINE_ITEMS or not is_written):
            self.arrays[key] = array
            return "[]"
        if isinstance(value, np.ndarray) and value.dtype.kind in "UO":
            value = value.tolist()
        if not isinstance(value, list | tuple):
            kind = getattr(value, "dtype", type(value).__name__)
            raise ProjectError(
                f"{key}: this is of type {kind}\n  Give numbers, strings, lists, dicts or arrays of numbers."
            )
        return "[" + ", ".join(self.value(item, f"{key}.{index}") for index, item in enumerate(value)) + "]"

    def bind_arrays(self, project: Handle, borrow: bool) -> None:
        bind = library.orrery_project_borrow if borrow else library.orrery_project_bind
        for key, array in self.arrays.items():
            shape = (ctypes.c_size_t * array.ndim)(*array.shape)
            described = Array(array.ctypes.data, NUMBER_TYPES.index(array.dtype.type), array.ndim, shape)
            call(bind, project, encode(key, "key"), ctypes.byref(described))
        if borrow:
            project.arrays.update(self.arrays)
        self.arrays.clear()


def make_project(
    path: StrPath | None, model: str | None, tables: Mapping[str, object], changes: Mapping[str, object], borrow: bool
) -> Handle:
    """Builds a project from a file, with `tables` overriding its keys, or from a model and those tables."""
    if (path is None) == (model is None):
        raise ProjectError("either a project's path or a `model` is needed, but not both\n  Give exactly one.")
    writer, changes = _Writer(), _table(changes, "set")
    if path is None:
        lines = ["format = 1", f"model = {writer.value(model, 'model')}"]
        for name, table in tables.items():
            lines += ["", f"[{name}]", *writer.members(table, name)]
        text = encode("\n".join(lines) + "\n", "setup")
        project = make(library.orrery_project_from_text, library.orrery_project_free, text, None)
        writer.bind_arrays(project, borrow)
    else:
        project = make(library.orrery_project_from_file, library.orrery_project_free, encode(path, "project"))
        for name, table in tables.items():
            changes = {**{f"{name}.{key}": value for key, value in _table(table, name).items()}, **changes}
    for key, value in changes.items():
        if value is not None:
            call(library.orrery_project_set, project, encode(key, "key"), encode(writer.value(value, key), key))
            writer.bind_arrays(project, borrow)
    return project
