"""A result for pandas, xarray and Jupyter. Those packages are imported only when they are asked for."""

from __future__ import annotations

import importlib
from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._result import Result


def _dated(values: NDArray[Any], unit: str) -> NDArray[Any]:
    if not unit.startswith("seconds since 1970"):
        return values
    is_known = np.isfinite(values)
    dates = np.round(np.where(is_known, values, 0) * 1e6).astype("datetime64[us]").astype("datetime64[ns]")
    return np.where(is_known, dates, np.datetime64("NaT"))


def _values(result: Result, name: str) -> NDArray[Any]:
    return _dated(result[name], result.units[name])


def _axes(result: Result, name: str) -> list[str]:
    """For each dimension, the dataset that gives its coordinates, or an empty string. An axis is its own."""
    shape = result.shapes[name]
    if len(shape) == 1 and any(name in axes for axes in result.axes.values()):
        return [name]
    return [
        axis if result.shapes.get(axis) == (size,) else "" for axis, size in zip(result.axes[name], shape, strict=True)
    ]


def _index_of(result: Result, name: str) -> tuple[tuple[str, int], ...]:
    """The dimensions that number a dataset's rows: up to its last axis. The others become columns."""
    axes = _axes(result, name)
    count = max((k + 1 for k, axis in enumerate(axes) if axis), default=1)
    return tuple(zip(axes[:count], result.shapes[name], strict=False))


def to_pandas(result: Result, names: Sequence[str]) -> Any:
    pandas = importlib.import_module("pandas")
    if not names:
        indices = {name: _index_of(result, name) for name in result if _axes(result, name) != [name]}
        counts = Counter(index for index in indices.values() if index)
        main = max(counts, key=lambda index: (counts[index], len(index), index), default=())
        names = [name for name, index in indices.items() if index == main]
    dimensions = _index_of(result, names[0])
    columns = {}
    for name in names:
        if _index_of(result, name) != dimensions:
            raise ValueError(f"{name!r} and {names[0]!r} have different axes. Make a frame of each, or use to_xarray")
        values, headings = _values(result, name), result.columns.get(name)
        rest = values.shape[len(dimensions) :]
        for place in np.ndindex(*rest):
            labels = [
                headings[k] if headings and size == len(headings) else str(k)
                for k, size in zip(place, rest, strict=True)
            ]
            unit = result.column_units[name][place[-1]] if headings and place else ""
            is_plain = not headings and np.prod(rest) == 1
            columns[name if is_plain else "_".join([name, *labels])] = _dated(values[(..., *place)].ravel(), unit)
    levels = [
        pandas.Index(_values(result, axis), name=axis) if axis else pandas.RangeIndex(size) for axis, size in dimensions
    ]
    return pandas.DataFrame(
        columns, pandas.MultiIndex.from_product(levels) if len(levels) > 1 else next(iter(levels), None)
    )


def to_xarray(result: Result) -> Any:
    xarray = importlib.import_module("xarray")
    variables: dict[str, Any] = {}
    for name in result:
        dimensions: list[str] = []
        for k, axis in enumerate(_axes(result, name)):
            dimensions.append(axis if axis and axis not in dimensions else f"{name}_{k}")
        if name in result.columns and dimensions and dimensions[-1].startswith(f"{name}_"):
            dimensions[-1] = f"{name}_column"
            variables[dimensions[-1]] = (dimensions[-1], result.columns[name])
        values = _values(result, name)
        has_unit = result.units[name] not in ("", "1") and values.dtype.kind != "M"
        variables[name] = (dimensions, values, {"units": result.units[name]} if has_unit else {})
    return xarray.Dataset(variables, attrs={name: value for name, value in result.attrs.items() if value != []})


def summary_in_html(result: Result) -> str:
    def row(*cells: object, tag: str = "td") -> str:
        return (
            "<tr>" + "".join(f'<{tag} style="text-align: left">{escape(str(cell))}</{tag}>' for cell in cells) + "</tr>"
        )

    rows = [row("dataset", "shape or value", "unit", "axes", tag="th")]
    for name, shape in result.shapes.items():
        axes = [axis for axis in result.axes[name] if axis] + result.columns.get(name, [])[:8]
        rows.append(
            row(name, shape or result[name], "" if result.units[name] == "1" else result.units[name], ", ".join(axes))
        )
    head = "{model}, {status} on {backend} in {precision}".format_map(result.attrs)
    notes = [*result.notes, *(f"accepted {line}" for line in result.attrs["accepted"])]
    items = "".join(f"<li>{escape(note)}</li>" for note in notes)
    return f"<p><b>{escape(head)}</b></p><table>{''.join(rows)}</table><ul>{items}</ul>"
