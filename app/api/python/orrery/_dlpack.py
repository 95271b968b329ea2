"""DLPack, by which CuPy, PyTorch and JAX share arrays that are on a GPU."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CPU, _CUDA, _CUDA_HOST = 1, 2, 3
_COMPLEX = 5

# A capsule keeps a pointer to its name, and its consumer renames it.
_UNUSED = b"dltensor"


class _ManagedTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
        ("manager", c_void_p),
        ("deleter", ctypes.CFUNCTYPE(None, c_void_p)),
    )


_Destructor = ctypes.CFUNCTYPE(None, c_void_p)
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, _Destructor)(("PyCapsule_New", ctypes.pythonapi))
_has_name = ctypes.PYFUNCTYPE(c_int, c_void_p, c_char_p)(("PyCapsule_IsValid", ctypes.pythonapi))
_pointer_in = ctypes.PYFUNCTYPE(c_void_p, c_void_p, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


def _delete(address: int, at: Callable[[int], _ManagedTensor] = _ManagedTensor.from_address) -> None:
    at(address).deleter(address)


def _delete_if_unused(capsule: int) -> None:
    if _has_name(capsule, _UNUSED):
        _delete(_pointer_in(capsule, _UNUSED))


_destructor = _Destructor(_delete_if_unused)


def is_on_device(value: object) -> bool:
    where = getattr(value, "__dlpack_device__", None)
    return where is not None and where()[0] not in (_CPU, _CUDA_HOST)


class Tensor:
    """Another library's array, for as long as this object lives. It can be passed as a `DLManagedTensor*`."""

    def __init__(self, value: Any) -> None:
        self._capsule = value.__dlpack__()
        self._as_parameter_ = c_void_p(_pointer_in(id(self._capsule), _UNUSED))


class _Exported:
    """Owns a tensor of Orrery's."""

    def __init__(self, address: int) -> None:
        self.address, self.tensor = address, _ManagedTensor.from_address(address)
        self.shape: tuple[int, ...] = tuple(self.tensor.shape[: self.tensor.ndim])
        self.dtype = np.dtype(f"{'c' if self.tensor.code == _COMPLEX else 'f'}{self.tensor.bits // 8}")

    @property
    def __array_interface__(self) -> dict[str, object]:
        return {"version": 3, "data": (self.tensor.data, False), "typestr": self.dtype.str, "shape": self.shape}

    def __del__(self, delete: Callable[[int], None] = _delete) -> None:
        delete(self.address)


class DeviceArray:
    """An array on a CUDA device, for `cupy.from_dlpack`, `torch.from_dlpack` and their like."""

    __module__ = "orrery"

    def __init__(self, exported: _Exported, export: Callable[[], int]) -> None:
        self._exported, self._export = exported, export
        self.shape, self.dtype = exported.shape, exported.dtype

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CUDA, self._exported.tensor.device_id

    # No stream has to wait, since a step returns only when its work is done.
    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a live array is shared as it is. For a copy on the host, use stepper[name]")
        return _new_capsule(self._export(), _UNUSED, _destructor)

    def __array__(self, *_arguments: object, **_options: object) -> NDArray[Any]:
        raise TypeError("this array is on a GPU. Use from_dlpack, or stepper[name] for a copy on the host")

    def __repr__(self) -> str:
        return f"<orrery.DeviceArray {self.shape} of {self.dtype} on cuda #{self._exported.tensor.device_id}>"


def live_array(export: Callable[[], int]) -> NDArray[Any] | DeviceArray:
    """`export` gives the address of a new `DLManagedTensor` each time."""
    exported = _Exported(export())
    return np.asarray(exported) if exported.tensor.device_type == _CPU else DeviceArray(exported, export)
