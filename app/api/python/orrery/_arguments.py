"""The arguments of a step, as C takes them."""

from __future__ import annotations

import ctypes
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import as_date, numbers_in, refuse_unused_labels, seconds_of
from ._dlpack import Tensor, is_on_device
from ._errors import ProjectError
from ._library import Argument, describe_array, encode

# Copying so many values takes less time than describing an array to ctypes.
_MAX_BUFFERED = 2048


def _numbers(name: str, value: Any) -> NDArray[Any]:
    refuse_unused_labels(name, value)
    value = as_date(value)
    array = numbers_in(value)
    dates = getattr(value, "values", value)
    if array is None and isinstance(dates, np.ndarray | np.datetime64) and dates.dtype.kind == "M":
        array = np.ascontiguousarray(seconds_of(np.asarray(dates)))
    if array is None:
        raise ProjectError(f"{name}: this is not an array of numbers\n  Give numbers, or dates for a time.", name)
    return array.reshape(np.shape(value)) if array.size == 1 else array


class Arguments:
    """Small arrays are copied into buffers, which serve again for as long as the names and shapes stay the same."""

    def __init__(self, values: Mapping[str, object]) -> None:
        flat: dict[str, object] = {}
        for name, value in values.items():
            flat.update(
                {f"{name}.{own}": item for own, item in value.items()} if isinstance(value, dict) else {name: value}
            )
        flat = {name: value for name, value in flat.items() if value is not None}
        self.count = len(flat)
        self._described = (Argument * self.count)()
        self.address, self.c_count = ctypes.byref(self._described), ctypes.c_size_t(self.count)
        self._held: list[object] = []
        self._buffers: dict[str, NDArray[Any]] = {}
        for argument, (name, value) in zip(self._described, flat.items(), strict=True):
            argument.name = encode(name, "argument")
            if is_on_device(value):
                self._held.append(tensor := Tensor(value))
                argument.tensor = tensor._as_parameter_
                continue
            array = _numbers(name, value)
            if array.size <= _MAX_BUFFERED and array.dtype.kind == "f":
                array = self._buffers[name] = np.array(array, np.float64)
            self._held.append(array)
            argument.array = describe_array(array)
        # A number alone, such as a duration, does not tell how long a step will take.
        self.is_small = len(self._buffers) == self.count and any(buffer.ndim > 0 for buffer in self._buffers.values())

    def refill(self, values: Mapping[str, Any]) -> bool:
        """Returns False unless the buffers fit these values."""
        if len(values) != self.count:
            return False
        for name, value in values.items():
            buffer, kind = self._buffers.get(name), type(value)
            if buffer is None:
                return False
            if kind is np.ndarray:
                if value.shape != buffer.shape or (value.dtype is not buffer.dtype and value.dtype.kind != "f"):
                    return False
            elif buffer.ndim > 0 or not (kind is float or kind is np.float64 or kind is int):
                return False
            buffer[...] = value
        return True
