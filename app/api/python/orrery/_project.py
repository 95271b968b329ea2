"""Converts Python values to a project."""

from __future__ import annotations

import numbers
import os
from collections.abc import Callable, Mapping
from enum import Enum, auto
from json.encoder import encode_basestring
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Table, expand_sparse, numbers_in, stack_with_ids, table_in
from ._dlpack import Tensor, is_on_device
from ._errors import ProjectError
from ._library import Handle, StrPath, call, describe_array, encode, library, make

# Lists of up to this many items are written into the project's text, where people can read them.
_MAX_INLINE_ITEMS = 32
_MAX_DEPTH = 64


class Borrow(Enum):
    """The arrays that the library reads where they are. It copies the others."""

    NOTHING = auto()
    CONVERTED = auto()
    ALL = auto()


def _string(text: str) -> str:
    return encode_basestring(text).replace("\x7f", "\\u007f")


# The commonest types, which this finds quicker than a chain of tests.
_PLAIN: dict[type, Callable[[Any], str]] = {str: _string, float: repr}


def _table(table: object, key: str) -> Mapping[str, object]:
    if not isinstance(table, Mapping) or not all(isinstance(name, str) for name in table):
        raise ProjectError(f"{key}: this must be a table\n  Give a dict whose keys are strings.")
    return table


class _Writer:
    """Writes values as TOML, except arrays, which it collects by key."""

    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any] | Table | Tensor] = {}
        self.converted: set[str] = set()
        """The keys whose arrays are copies already, which nobody else can change."""

    def members(self, table: object, key: str) -> list[str]:
        lines = []
        for own_name, own_item in _table(table, key).items():
            for path, item in expand_sparse(f"{key}.{own_name}", own_item).items():
                name = path[len(key) + 1 :]
                if item is not None:
                    written = name if name.isascii() and name.isidentifier() else _string(name)
                    lines.append(f"{written} = {self.value(item, path)}")
        return lines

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
        special: NDArray[Any] | Table | Tensor | None = Tensor(value) if is_on_device(value) else table_in(value)
        if special is None and (isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 3)):
            special = stack_with_ids(key, value)
        if special is not None:
            self.arrays[key] = special
            return "[]"
        array = None if isinstance(value, bytes) else numbers_in(value)
        is_written = isinstance(value, list | tuple) and array is not None and array.dtype.kind == "f"
        if array is not None and (array.size > _MAX_INLINE_ITEMS or not is_written):
            self.arrays[key] = array
            if is_written or (isinstance(value, np.ndarray) and not np.may_share_memory(array, value)):
                self.converted.add(key)
            return "[]"
        if isinstance(value, np.ndarray) and value.dtype.kind in "UO":
            value = value.tolist()
        if not isinstance(value, list | tuple):
            kind = getattr(value, "dtype", type(value).__name__)
            raise ProjectError(
                f"{key}: this is of type {kind}\n  Give numbers, strings, lists, dicts or arrays of numbers."
            )
        return "[" + ", ".join(self.value(item, f"{key}.{index}") for index, item in enumerate(value)) + "]"

    def bind_arrays(self, project: Handle, borrow: Borrow) -> None:
        for key, array in self.arrays.items():
            name = encode(key, "key")
            is_borrowed = borrow is Borrow.ALL or (borrow is Borrow.CONVERTED and key in self.converted)
            if isinstance(array, Tensor):
                call(library.orrery_project_bind_tensor, project, name, array)
            elif isinstance(array, Table):
                call(library.orrery_project_bind_table, project, name, describe_array(array.numbers), array.columns)
            else:
                bind = library.orrery_project_borrow if is_borrowed else library.orrery_project_bind
                call(bind, project, name, describe_array(array))
            if is_borrowed or isinstance(array, Tensor):
                project.arrays.append(array)
        self.arrays.clear()
        self.converted.clear()

    def set_keys(self, project: Handle, changes: Mapping[str, object], borrow: Borrow) -> None:
        for own_key, own_value in changes.items():
            for key, value in expand_sparse(own_key, own_value).items():
                if value is not None:
                    call(library.orrery_project_set, project, encode(key, "key"), encode(self.value(value, key), key))
                    self.bind_arrays(project, borrow)


def make_changes(changes: Mapping[str, object], borrow: Borrow) -> Handle:
    """A project that has only these keys, for a stepper."""
    project = make(library.orrery_project_from_text, library.orrery_project_free, b"", None)
    _Writer().set_keys(project, _table(changes, "set"), borrow)
    return project


def make_project(
    path: StrPath | None, model: str | None, tables: Mapping[str, object], changes: Mapping[str, object], borrow: Borrow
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
    writer.set_keys(project, changes, borrow)
    return project
