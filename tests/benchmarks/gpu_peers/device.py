"""The few operations that the peers ask of a GPU, and the same on the host for rehearsals.

All arithmetic is in the .cu files, in cuFFT or in cuBLAS. So nothing allocates or waits while a graph is captured, and
a rehearsal runs the kernels' own text with the same arguments.
"""

import contextlib
import ctypes
import functools
import math
import re
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

HERE = Path(__file__).parent
FORWARD, BACKWARD = -1, 1  # The sign of a transform's exponent, as in cuFFT.
TYPES = {"int": np.int32, "double": np.float64, "Complex": np.complex128, "Key": np.uint64, "Control": np.float64}


class Kernel:
    """`kernel(threads, *arguments)`. With `threads` = (x, y), the second is the grid's height in blocks."""

    def __init__(self, name, parameters, types, launch):
        self.name, self.launch = name, launch
        declarations = [re.fullmatch(r"\s*(?:const )?(\w+)(\*?)\s.*", p, re.DOTALL) for p in parameters.split(",")]
        self.parameters = [(types[match[1]], bool(match[2])) for match in declarations]

    def __call__(self, threads, *arguments, block=256):
        width, height = threads if isinstance(threads, tuple) else (threads, 1)
        values = []
        for value, (dtype, pointer) in zip(arguments, self.parameters, strict=True):
            if pointer and not (value.dtype == dtype and value.flags.c_contiguous):
                raise TypeError(f"argument {len(values)} of {self.name} must be contiguous {dtype.__name__}")
            values.append(value if pointer else dtype(value))
        self.launch((int(-(-width // block)), int(height)), (block,), tuple(values))


class Device:
    def __init__(self):
        self.remarks = set()

    def kernels(self, file, real="float64"):
        """The kernels of a .cu file by name, with `Real` defined."""
        text = f"using Real = {'float' if real == 'float32' else 'double'};\n"
        text += (HERE / "common.cuh").read_text() + (HERE / file).read_text()
        signatures = dict(re.findall(r"^KERNEL (\w+)\(([^)]*)\)", text, re.MULTILINE))
        launchers, types = self.compile(text, tuple(signatures)), TYPES | {"Real": getattr(np, real)}
        return SimpleNamespace(**{name: Kernel(name, p, types, launchers[name]) for name, p in signatures.items()})

    def repeater(self, step, batch):
        """A function that does `step` a given number of times, `batch` at a time in a graph."""
        graph = None

        def repeat(count):
            nonlocal graph
            if graph is None and count > batch:
                step()  # Makes the plans and loads the libraries' kernels, outside the capture.
                graph, count = self.capture(lambda: [step() for _ in range(batch)]), count - 1
            launches = count // batch if graph else 0
            for _ in range(launches):
                graph()
            for _ in range(count - launches * batch):
                step()

        return repeat


class Gpu(Device):
    def __init__(self):
        import cupy
        import cupyx

        super().__init__()
        self.cupy, self.zeros, self.host_array = cupy, cupy.zeros, cupyx.empty_pinned
        self.stream = cupy.cuda.Stream(non_blocking=True)
        self.stream.use()
        self.plans, self.modules = {}, {}

    def compile(self, text, names):
        if text not in self.modules:
            self.modules[text] = self.cupy.RawModule(code=text)
        return {name: self.modules[text].get_function(name) for name in names}

    def upload(self, array):
        return self.cupy.asarray(np.ascontiguousarray(array))

    def download(self, array, out=None):
        out = self.host_array(array.shape, array.dtype) if out is None else out
        array.get(out=out)
        return out

    def fft(self, source, target, direction, rank=1):
        """Over the last `rank` axes, with no normalisation. A transform to real numbers destroys its source."""
        shape = (target if target.dtype.kind == "f" else source).shape
        key = shape, rank, source.dtype.kind + target.dtype.kind
        if key not in self.plans:
            cufft, sizes, batch = self.cupy.cuda.cufft, shape[-rank:], math.prod(shape[:-rank])
            kind = {"cc": cufft.CUFFT_Z2Z, "fc": cufft.CUFFT_D2Z, "cf": cufft.CUFFT_Z2D}[key[2]]
            self.cupy.cuda.runtime.deviceSynchronize()
            if rank == 1:
                self.plans[key] = cufft.Plan1d(sizes[0], kind, batch)
            else:
                layout = sizes, 1, math.prod(sizes)
                self.plans[key] = cufft.PlanNd(sizes, *layout, *layout, kind, batch, "C", len(shape) - 1, None)
            self.cupy.cuda.runtime.deviceSynchronize()  # Planning does not use our stream.
        self.plans[key].fft(source, target, direction)

    @functools.cached_property
    def blas(self):
        """Calls cuBLAS with a handle of our own. cuBLAS can be captured, but CuPy's wrappers do not support that."""
        from cuda.pathfinder import load_nvidia_dynamic_lib

        library, handle = ctypes.CDLL(load_nvidia_dynamic_lib("cublas").abs_path), ctypes.c_void_p()

        def call(name, *arguments):
            if status := getattr(library, f"cublas{name}_v2")(*arguments):
                raise RuntimeError(f"cublas{name} returned {status}")

        self.workspace = self.zeros(32 << 20, np.uint8)  # Else cuBLAS allocates inside the graph.
        call("Create", ctypes.byref(handle))
        call("SetStream", handle, ctypes.c_void_p(self.stream.ptr))
        call("SetWorkspace", handle, ctypes.c_void_p(self.workspace.data.ptr), ctypes.c_size_t(self.workspace.size))
        self.cupy.cuda.runtime.deviceSynchronize()
        return lambda name, *arguments: call(name, handle, *arguments)

    def multiply(self, matrix, source, target):
        """A real matrix times the first axis of a complex array. To cuBLAS, which is column-major, it stands right."""
        (rows, inner), width = matrix.shape, 2 * source.size // source.shape[0]
        a, b, c = (ctypes.c_void_p(array.data.ptr) for array in (source, matrix, target))
        one, zero = (ctypes.byref(ctypes.c_double(number)) for number in (1, 0))
        self.blas("Dgemm", 0, 0, width, rows, inner, one, a, width, b, inner, zero, c, width)

    def capture(self, work):
        try:
            self.stream.begin_capture()
            work()
            return self.stream.end_capture().launch
        except RuntimeError as problem:
            with contextlib.suppress(RuntimeError):
                self.stream.end_capture()
            self.remarks.add(f"ran WITHOUT a graph, whose capture failed: {problem}")
            return work


class Host(Device):
    zeros, host_array = staticmethod(np.zeros), staticmethod(np.empty)

    def __init__(self):
        super().__init__()
        self.libraries, self.recording = {}, None

    def enqueue(self, work):
        if self.recording is None:
            work()
        else:
            self.recording.append(work)

    def compile(self, text, names):
        if text not in self.libraries:
            source = (HERE / "host_shim.hpp").read_text() + text + "".join(f"EXPORT({name})\n" for name in names)
            with tempfile.TemporaryDirectory() as folder:
                command = ["g++", "-std=c++20", "-O2", "-shared", "-fPIC", "-xc++", "-", "-o", f"{folder}/kernels.so"]
                subprocess.run(command, input=source, text=True, check=True)
                self.libraries[text] = ctypes.CDLL(command[-1])
        return {name: functools.partial(self.launch, self.libraries[text][f"launch_{name}"]) for name in names}

    def launch(self, function, grid, block, values):
        def work():
            cells = [np.array(v.ctypes.data, np.uintp) if isinstance(v, np.ndarray) else np.array(v) for v in values]
            function(*grid, *block, (ctypes.c_void_p * len(cells))(*(cell.ctypes.data for cell in cells)))

        self.enqueue(work)

    def upload(self, array):
        return np.array(array, order="C")

    def download(self, array, out=None):
        out = np.empty_like(array) if out is None else out
        assert self.recording is None, "a graph cannot wait for the device"
        assert (out.shape, out.dtype, out.flags.c_contiguous) == (array.shape, array.dtype, array.flags.c_contiguous)
        out[...] = array
        return out

    def fft(self, source, target, direction, rank=1):
        def work():
            axes = range(-rank, 0)
            if source.dtype.kind == "f":
                target[...] = np.fft.rfft(source)
            elif target.dtype.kind == "f":
                target[...] = np.fft.irfft(source, norm="forward")
                source[...] = np.nan
            elif direction == FORWARD:
                target[...] = np.fft.fftn(source, axes=axes)
            else:
                target[...] = np.fft.ifftn(source, axes=axes, norm="forward")

        assert source.flags.c_contiguous
        assert target.flags.c_contiguous
        self.enqueue(work)

    def multiply(self, matrix, source, target):
        source, target = (array.reshape(len(array), -1).view(float) for array in (source, target))
        self.enqueue(lambda: np.matmul(matrix, source, out=target))

    def capture(self, work):
        """As in a graph, the arguments are those at the time of the capture."""
        self.recording = recorded = []
        try:
            work()
        finally:
            self.recording = None
        return lambda: [operation() for operation in recorded]


@functools.cache
def _device(cpu):
    return Host() if cpu else Gpu()


def open_device(cpu):
    """The process's one device, with no remarks yet."""
    device = _device(cpu)
    device.remarks = set()
    return device
