"""Converts the arrays and tables that users have. Neither pandas nor SciPy is imported: a user who has their objects
has done that."""

from __future__ import annotations

import datetime
import json
import sys
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import ProjectError
from ._library import ask_json, library


class Table(NamedTuple):
    """The arguments of `orrery_project_bind_table`."""

    numbers: NDArray[Any]
    columns: bytes


def _is_instance(value: object, module: str, *names: str) -> bool:
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, name) for name in names))


def seconds_of(times: NDArray[Any]) -> NDArray[np.float64]:
    """Dates as seconds since 1970, or durations as seconds. NaT becomes NaN."""
    if times.dtype.kind == "M":
        times = times - np.datetime64(0, "s")
    return np.asarray(times / np.timedelta64(1, "s"), np.float64)


def as_date(value: object) -> object:
    """A single date or duration of Python or pandas as NumPy's. A date without a zone counts as UTC."""
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        value = value.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    if isinstance(value, datetime.date):
        return np.datetime64(value)
    return np.timedelta64(value) if isinstance(value, datetime.timedelta) else value


def numbers_in(value: object) -> NDArray[Any] | None:
    """None unless the value is a rectangular array of numbers or durations. Masked values become NaN."""
    try:
        has_only_dlpack = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
        array = np.from_dlpack(value) if has_only_dlpack else np.asanyarray(value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    if array.dtype.kind == "m":
        array = seconds_of(array)
    if array.dtype.kind not in "biufc":
        return None
    if array.dtype not in (np.float64, np.float32):
        array = array.astype(np.complex128 if array.dtype.kind == "c" else np.float64, copy=False)
    return np.ascontiguousarray(np.ma.filled(array, np.nan) if hasattr(array, "mask") else array)


def _dates_in(column: Any) -> NDArray[Any] | None:
    """Of a pandas column or index."""
    pandas = sys.modules["pandas"]
    if isinstance(column.dtype, pandas.PeriodDtype):
        column = pandas.PeriodIndex(column).to_timestamp()
    if column.dtype.kind != "M":
        return None
    return np.asarray(pandas.DatetimeIndex(column).values)


def _table_of_frame(frame: Any) -> Table | NDArray[Any] | None:
    columns = [frame.iloc[:, k] for k in range(frame.shape[1])]
    names = [name if isinstance(name, str) else "" for name in frame.columns]
    has_dated_index = _dates_in(frame.index) is not None
    has_index = has_dated_index or frame.index.inferred_type in ("string", "categorical")
    if has_index:
        columns.insert(0, frame.index)
        names.insert(0, frame.index.name if isinstance(frame.index.name, str) else "time" if has_dated_index else "")
    if frame.empty or any(column.dtype.kind == "c" for column in columns):
        return numbers_in(frame)
    numbers = np.zeros((len(frame), len(columns)))
    dates, texts = [], []
    for k, column in enumerate(columns):
        if (times := _dates_in(column)) is not None:
            numbers[:, k] = seconds_of(times)
            dates.append(k)
        elif column.dtype.kind == "m":
            numbers[:, k] = seconds_of(column.to_numpy())
        elif column.dtype.kind in "biuf" and not (column.dtype.kind in "iu" and (abs(column) >= 2**53).any()):
            numbers[:, k] = column.to_numpy(np.float64, na_value=np.nan)
        else:
            texts.append([k, ["" if is_gap else str(item) for item, is_gap in zip(column, column.isna(), strict=True)]])
    if not (any(names) or dates or texts):
        return numbers
    described = {"names": names if any(names) else [], "dates": dates, "texts": texts, "has_index": has_index}
    return Table(numbers, json.dumps(described).encode())


def table_in(value: Any) -> Table | NDArray[Any] | None:
    """For what has names, dates or texts: pandas objects, and arrays or lists of dates. None for anything else."""
    if _is_instance(value, "pandas", "Index"):
        value = value.to_series().reset_index(drop=True)
    if _is_instance(value, "pandas", "Series"):
        table = _table_of_frame(value.to_frame(name=0))
        return table.ravel() if isinstance(table, np.ndarray) else table
    if _is_instance(value, "pandas", "DataFrame"):
        return _table_of_frame(value)
    if isinstance(value, list | tuple) and value and isinstance(value[0], datetime.date | np.datetime64):
        value = np.array([as_date(item) for item in value])
    if not isinstance(value, np.ndarray) or value.dtype.kind != "M" or value.ndim > 2 or value.size == 0:
        return None
    numbers = np.ascontiguousarray(seconds_of(value).reshape(len(value), -1))
    return Table(numbers, json.dumps({"dates": list(range(numbers.shape[1]))}).encode())


def refuse_unused_labels(key: str, value: Any) -> None:
    """A step takes numbers by position, so a pandas object must not have labels that a whole run would act on."""
    if not _is_instance(value, "pandas", "Series", "DataFrame"):
        return
    names = value.columns if value.ndim == 2 else value.index
    if len(names) > 1 and names.inferred_type == "string":
        hint = "Put them in the model's order, and give `.to_numpy()`."
        raise ProjectError(f"{key}: a step takes its columns by position, and these have names\n  {hint}", key)
    dates = _dates_in(value.index)
    intervals = np.diff(seconds_of(dates)) if dates is not None else np.empty(0)
    if not np.allclose(intervals, intervals[:1], rtol=0.15, atol=0):  # Months count as even.
        hint = "Fill the gaps with NaN, as `.asfreq` does, or give `.to_numpy()`."
        raise ProjectError(f"{key}: a step does not use the index, and its dates are uneven\n  {hint}", key)


@cache
def _declarations() -> dict[str, dict[str, Any]]:
    """The keys of all models that take something besides an array, by their paths."""
    keys = [key for model in ask_json(library.orrery_models)["models"] for key in model["keys"]]
    return {f"setup.{key['name']}": key for key in keys if "sparse_keys" in key or "widths_with_id" in key}


def _declaration(key: str) -> dict[str, Any]:
    return _declarations().get(".".join(part for part in key.split(".") if not part.isdigit()), {})


def expand_sparse(key: str, value: Any) -> dict[str, object]:
    """The keys that stand for this one. A sparse matrix becomes its entries and shape, if the key has such siblings."""
    if not hasattr(value, "tocoo"):
        return {key: value}
    if "sparse_keys" not in _declaration(key):
        return {key: value.toarray()}
    matrix = value.tocoo(copy=True)
    matrix.sum_duplicates()
    entries, shape = (f"{key.rpartition('.')[0]}.{name}" for name in _declaration(key)["sparse_keys"])
    return {entries: np.column_stack([matrix.row, matrix.col, matrix.data]), shape: list(matrix.shape)}


def stack_with_ids(key: str, items: Sequence[object] | NDArray[Any]) -> NDArray[Any] | None:
    """For a key whose first column is an id: a list of arrays as one table, with their places in the list as the ids.

    None if the key has no ids, or the items are already the rows of such a table.
    """
    if len(items) == 0 or np.isscalar(items[0]) or isinstance(items[0], dict):
        return None
    declaration = _declaration(key)
    widths = declaration.get("widths_with_id", [])
    arrays = [numbers_in(item) for item in items] if widths else [None]
    parts = [array for array in arrays if array is not None]
    if len(parts) < len(arrays):
        return None
    if all(part.shape == parts[0].shape for part in parts) and parts[0].ndim == 1 and len(parts[0]) in widths:
        return None
    width = max((part.shape[1] if part.ndim > 1 else 1 for part in parts if part.size > 0), default=min(widths) - 1)
    for index, part in enumerate(parts):
        if part.size == 0 and declaration.get("zero_row_is_empty"):
            parts[index] = np.zeros((1, width))
        elif part.size == 0 or part.ndim > 2 or part.size != len(part) * width:
            raise ProjectError(
                f"{key}: item {index} has the shape {part.shape}\n  Give each at least one row of {width}.", key
            )
    ids = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return np.column_stack([ids, np.concatenate([part.reshape(len(part), width) for part in parts])])
