"""The result of a run, in memory or in a file."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from ._library import NUMBER_TYPES, Array, Handle, StrPath, ask_json, call, encode, encode_options, library, make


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

    attrs: dict[str, Any]
    """The result's attributes: `status`, `backend`, `device`, `precision`, `seed`, `accepted` and more."""
    notes: list[str]
    """Where it ran and why. Warnings begin with `warning:`."""
    project: str
    """The project's text, as it was run."""
    path: Path | None
    """The result's file, or None if it is in memory."""
    units: dict[str, str]
    shapes: dict[str, tuple[int, ...]]
    axes: dict[str, list[str]]
    """For each dimension of a dataset, the name of its axis dataset, or an empty string."""
    columns: dict[str, list[str]]
    """The names along the last dimension, for the datasets that have them."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        described = ask_json(library.orrery_result_describe, handle)
        datasets = described["datasets"].items()
        self.attrs, self.project = described["attributes"], described["project"]
        self.notes = self.attrs["notes"]
        self.path = None if described["path"] is None else Path(described["path"])
        self.units = {name: dataset["unit"] for name, dataset in datasets}
        self.shapes = {name: tuple(dataset["shape"]) for name, dataset in datasets}
        self.axes = {name: dataset["axes"] for name, dataset in datasets}
        self.columns = {name: dataset["columns"] for name, dataset in datasets if dataset["columns"]}

    def view(self, name: str) -> NDArray[Any]:
        """Returns a dataset without copying. The array is read-only, and keeps the whole result in memory."""
        if name not in self:
            raise KeyError(f"the result has no dataset {name!r}. Its datasets are: {', '.join(self)}")
        array = Array()
        call(library.orrery_result_array, self._handle, name.encode(), ctypes.byref(array))
        borrowed = _ArrayView(self._handle, array)
        return np.empty(borrowed.shape, borrowed.dtype) if 0 in borrowed.shape else np.asarray(borrowed)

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

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Result cannot be pickled or copied. Use dict(result), or save it and load the file")

    # Arrays have no single truth value, so two results are equal only if they are the same object.
    __eq__ = object.__eq__
    __hash__ = object.__hash__


def load(path: StrPath) -> Result:
    """Opens a result file, even one that is still being written. Each dataset is read on first use."""
    return Result(make(library.orrery_result_open, library.orrery_result_free, encode(path, "path")))
