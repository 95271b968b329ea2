"""The result of a run, in memory or in a file."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from . import _frames
from ._library import (
    NUMBER_TYPES,
    OK,
    Array,
    Handle,
    StrPath,
    ask_json,
    attempt,
    call,
    encode,
    encode_options,
    library,
    make,
)


class _ArrayView:
    """Exposes a result's array to NumPy, and keeps the result alive."""

    def __init__(self, result: Handle, array: Array) -> None:
        self.result = result
        is_text = array.type == len(NUMBER_TYPES)
        self.dtype = np.dtype(f"S{array.item_bytes}") if is_text else np.dtype(NUMBER_TYPES[array.type])
        self.shape = tuple(array.shape[: array.rank])
        self.__array_interface__ = {
            "version": 3,
            "data": (array.data or 0, True),
            "typestr": self.dtype.str,
            "shape": self.shape,
        }


class Result(Mapping[str, NDArray[Any]]):
    """A run's datasets by name, limited to their valid entries. `result[name]` returns a copy."""

    __module__ = "orrery"

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    @cached_property
    def _described(self) -> dict[str, Any]:
        return ask_json(library.orrery_result_describe, self._handle)

    def _of_datasets(self, field: str) -> dict[str, Any]:
        return {name: dataset[field] for name, dataset in self._described["datasets"].items()}

    @cached_property
    def attrs(self) -> dict[str, Any]:
        """The result's attributes: `status`, `backend`, `device`, `precision`, `seed`, `accepted` and more."""
        return dict(self._described["attributes"])

    @property
    def notes(self) -> list[str]:
        """Where it ran and why. Warnings begin with `warning:`."""
        notes, count = ctypes.POINTER(ctypes.c_char_p)(), ctypes.c_size_t()
        call(library.orrery_result_notes, self._handle, ctypes.byref(notes), ctypes.byref(count))
        return [note.decode(errors="replace") for note in notes[: count.value]]

    @property
    def project(self) -> str:
        """The project's text, as it was run."""
        return str(self._described["project"])

    @property
    def path(self) -> Path | None:
        """The result's file, or None if it is in memory."""
        return None if self._described["path"] is None else Path(self._described["path"])

    @cached_property
    def units(self) -> dict[str, str]:
        return self._of_datasets("unit")

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: tuple(shape) for name, shape in self._of_datasets("shape").items()}

    @cached_property
    def axes(self) -> dict[str, list[str]]:
        """For each dimension of a dataset, the name of its axis dataset, or an empty string."""
        return self._of_datasets("axes")

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        """The names along the last dimension, for the datasets that have them."""
        return {name: columns for name, columns in self._of_datasets("columns").items() if columns}

    @cached_property
    def column_units(self) -> dict[str, list[str]]:
        """The units of those columns."""
        return {name: units for name, units in self._of_datasets("column_units").items() if units}

    def to_pandas(self, *names: str) -> Any:
        """A DataFrame of these datasets, indexed by their axes. By default, of the largest group of like axes."""
        return _frames.to_pandas(self, names)

    def to_xarray(self) -> Any:
        """All datasets as an `xarray.Dataset`, with their axes, columns and units."""
        return _frames.to_xarray(self)

    def view(self, name: str) -> NDArray[Any]:
        """Returns a dataset without copying. The array is read-only, and keeps the whole result in memory."""
        array = Array()
        is_text = isinstance(name, str) and name.isprintable()
        outcome = attempt(
            library.orrery_result_array, self._handle, name.encode() if is_text else b"", ctypes.byref(array)
        )
        if outcome.status != OK:
            if name not in self and len(self) > 0:
                raise KeyError(f"the result has no dataset {name!r}. Its datasets are: {', '.join(self)}")
            raise outcome.error()
        borrowed = _ArrayView(self._handle, array)
        return np.empty(borrowed.shape, borrowed.dtype) if 0 in borrowed.shape else np.asarray(borrowed)

    def evaluate(self, formula: str) -> NDArray[Any]:
        """Computes a formula of the datasets, as an entry of `[analysis]` is. It reads a file block by block."""
        made = make(
            library.orrery_result_evaluate, library.orrery_result_free, self._handle, encode(formula, "formula")
        )
        return Result(made)["value"]

    def save(self, path: StrPath, *, force: bool = False) -> None:
        """Writes a result file, including the run's input arrays. It replaces an existing file only with `force`."""
        call(library.orrery_result_save, self._handle, encode(path, "path"), encode_options({"force": force}))

    def __getitem__(self, name: str) -> NDArray[Any]:
        array = self.view(name)
        return np.char.decode(array, "utf-8", "replace") if array.dtype.kind == "S" else array.copy()

    def __contains__(self, name: object) -> bool:
        return name in self.shapes

    def __iter__(self) -> Iterator[str]:
        return iter(self.shapes)

    def __len__(self) -> int:
        return len(self.shapes)

    def __repr__(self) -> str:
        head = "<orrery.Result: {model}, {status} on {backend} in {precision}>".format_map(self.attrs)
        rows = [
            f"  {name} {shape} {self.units[name]}".removesuffix(" 1").rstrip() for name, shape in self.shapes.items()
        ]
        warnings = [note for note in self.notes if note.startswith("warning: ")]
        return "\n".join([head, *rows, *warnings, *(f"accepted {line}" for line in self.attrs["accepted"])])

    def _repr_html_(self) -> str:
        return _frames.summary_in_html(self)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Result cannot be pickled or copied. Use dict(result), or save it and load the file")

    # Arrays have no single truth value, so two results are equal only if they are the same object.
    __eq__ = object.__eq__
    __hash__ = object.__hash__


def load(path: StrPath) -> Result:
    """Opens a result file, even one that is still being written. Each dataset is read on first use."""
    return Result(make(library.orrery_result_open, library.orrery_result_free, encode(path, "path")))
