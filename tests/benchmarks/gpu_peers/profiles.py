"""Matrix profiles along diagonals, in the manner of SCAMP, in float64. Flat windows take no part."""

import math

import numpy as np

from .device import open_device
from .peer import Peer, read_project

THREADS, BAND, HEIGHT = 128, 128 * 7, 8 * 36 * 7  # A tile of `join` in profiles.cu.


class Series:
    def __init__(self, device, kernels, samples, m):
        self.windows, self.padding = len(samples) - m + 1, BAND + HEIGHT + m
        self.n = n = len(samples) + 2 * self.padding
        self.x, self.terms = device.zeros(n, float), device.zeros((4, n), float)
        given = device.upload(samples)
        kernels.pad_series(n, given, self.x, len(samples), self.padding, n, np.nanmean(samples[::64]))
        kernels.window_terms(n, given, self.x, self.terms, len(samples), self.padding, n, m)


def solve(device, kernels, m, samples):
    series = [Series(device, kernels, each, m) for each in samples]
    a, b = series[0], series[-1]
    a_best, b_best = device.zeros(a.n, np.uint64), device.zeros(b.n, np.uint64)
    first = math.ceil(m / 4) + 1 if a is b else 1 - a.windows
    grid = math.ceil(a.windows / HEIGHT) * THREADS, math.ceil((b.windows - first) / BAND)
    kernels.join(grid, a.x, a.terms, a_best, a.n, b.x, b.terms, b_best, b.n, m, a.padding, first, block=THREADS)

    def measure(own, best, other, profile, index):
        arguments = own.x, own.terms, best, own.n, other.x, other.terms, other.n, m, own.padding
        kernels.distances(own.windows, *arguments, profile, index, np.inf)

    def arrays(*shape):
        return device.zeros(shape, float), device.zeros(shape, np.int32)

    found = {"": arrays(a.windows)}
    if a is b:
        profiles, indices = arrays(2, a.windows)
        found |= {"left_": (profiles[0], indices[0]), "right_": (profiles[1], indices[1])}
        measure(a, b_best, a, *found["left_"])
        measure(a, a_best, a, *found["right_"])
        kernels.nearer_side(a.windows, profiles, indices, *found[""], a.windows)
    else:
        found["reference_"] = arrays(b.windows)
        measure(a, a_best, b, *found[""])
        measure(b, b_best, a, *found["reference_"])
    return {
        prefix + key: device.download(array)
        for prefix, pair in found.items()
        for key, array in zip(("profile", "index"), pair, strict=True)
    }


def check(m, samples, results):
    """Against the correlations of all pairs."""
    windows = [np.lib.stride_tricks.sliding_window_view(each, m) for each in (samples[0], samples[-1])]
    a, b = ((w - w.mean(1, keepdims=True)) / w.std(1, keepdims=True) for w in windows)
    squares = np.nan_to_num(2 * (m - a @ b.T), copy=False, nan=np.inf)
    if len(samples) == 1:
        squares[np.tri(len(a), k=math.ceil(m / 4), dtype=bool)] = np.inf
        left, right = squares.min(0), squares.min(1)
        expected = {"profile": np.minimum(left, right), "left_profile": left, "right_profile": right}
    else:
        expected = {"profile": squares.min(1), "reference_profile": squares.min(0)}
    return max(abs(np.minimum(results[key] ** 2, 1e9) - np.minimum(e, 1e9)).max() for key, e in expected.items()), 1e-5


def prepare(name, inputs, cpu, short):
    setup = read_project("matrix-profile", name)["setup"]
    m, samples = setup["window"], [np.load(inputs / setup[key]) for key in ("series", "reference") if key in setup]
    if short:  # Each piece holds the first gap, if there is one.
        samples = [each[max(np.isnan(each).argmax() - 1000, 0) :][: 3000 + 500 * k] for k, each in enumerate(samples)]
    device = open_device(cpu)
    kernels = device.kernels("profiles.cu")
    return Peer(
        "CUDA kernel: SCAMP-style diagonals",
        lambda: solve(device, kernels, m, samples),
        lambda results: check(m, samples, results),
        (lambda results: results["profile"][::4001].sum()) if name == "walk-512k" else None,
    )
