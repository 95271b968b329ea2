"""Distances and inner products of step functions. A thread walks the merged breakpoints of one pair."""

import math

import numpy as np

from .device import open_device
from .peer import Peer, read_project

RECTANGLE, SYMMETRIC, CONDENSED = range(3)
NEIGHBOURS, SHARES = 10, 64  # The first is fixed in step_functions.cu.


def read(device, kernels, kind, rows, real):
    """A collection as `pairs` takes it: steps, offsets, the order by falling length, and the count."""
    count, given = int(rows[-1, 0]) + 1, device.upload(rows)
    offsets = device.zeros(count + 1, np.int32)
    kernels.find_offsets(len(rows), given, offsets, len(rows))
    starts = device.download(offsets)
    if kind == "table":
        steps = device.zeros((len(rows), 2), real)
        kernels.read_table(len(rows), given, steps, len(rows))
    else:
        steps = device.zeros((2 * len(rows) + count, 2), real)
        kernels.read_bars(2 * len(rows), given, offsets, steps, len(rows))
        offsets = device.upload((2 * starts + np.arange(count + 1)).astype(np.int32))
    return steps, offsets, device.upload(np.argsort(-np.diff(starts), kind="stable").astype(np.int32)), count


def solve(device, kernels, setup, sources, real):
    sides = [read(device, kernels, *source, real) for source in sources]
    rows, columns = sides[0][-1], sides[-1][-1]
    layout = RECTANGLE if len(sides) == 2 else CONDENSED if setup.get("layout") == "condensed" else SYMMETRIC
    matrix = device.zeros(rows * (rows - 1) // 2 if layout == CONDENSED else (rows, columns), real)
    grid = math.ceil(columns / 8) * 256, math.ceil(rows / 32)
    kernels.pairs(grid, *sides[0], *sides[-1], setup.get("p", 0), layout, matrix)
    if "neighbors" not in setup:
        return {setup.get("matrix", "distance"): device.download(matrix)}
    labels = device.zeros(1, np.int32)
    for shares in (SHARES, 1):
        shape = rows, shares * NEIGHBOURS
        kept, places = device.zeros(shape, real), device.zeros(shape, np.int32)
        kernels.least(rows * shares, matrix, labels, shares == 1, rows, matrix.shape[1], shares, kept, places)
        matrix, labels = kept, places
    return {"neighbor_distance": device.download(matrix), "neighbor_index": device.download(labels)}


def check(setup, sources, real, results):
    """Against the values of all functions between all breakpoints."""
    times = np.unique(np.concatenate([rows[:, 1 : 2 if kind == "table" else 3].ravel() for kind, rows in sources]))
    starts, widths = times[:-1], np.diff(times)

    def values(kind, rows):
        functions = np.split(rows, np.flatnonzero(np.diff(rows[:, 0])) + 1)
        if kind == "table":
            return np.array([f[np.searchsorted(f[:, 1], starts, "right") - 1, 2] for f in functions])
        return np.array([((f[:, 1:2] <= starts) & (starts < f[:, 2:3])).sum(0) for f in functions])

    a, b, p = values(*sources[0]), values(*sources[-1]), setup.get("p")
    matrix = np.array([(abs(f - b) ** p @ widths) ** (1 / p) for f in a]) if p else a * widths @ b.T
    if "neighbors" in setup:
        found = [results["neighbor_distance"], np.take_along_axis(matrix, results["neighbor_index"], 1)]
        expected = np.sort(matrix)[:, : setup["neighbors"]]
    else:
        (found,) = results.values()
        expected = matrix[np.triu_indices(len(a), 1)] if setup.get("layout") == "condensed" else matrix
    return abs(found - expected).max() / abs(expected).max(), 100 * float(np.finfo(real).eps)


def prepare(name, inputs, cpu, short):
    project = read_project("step-functions", name)
    setup, real = project["setup"], project["compute"]["precision"]
    sources = []
    for key, few in (("functions", 37), ("against", 150)):
        for source in setup.get(key, []):
            kind = "table" if "table" in source else "barcodes"
            rows = np.load(inputs / source[kind])
            sources.append((kind, rows[rows[:, 0] < few] if short else rows))
    device = open_device(cpu)
    kernels = device.kernels("step_functions.cu", real)
    return Peer(
        "CUDA kernel: a merge walk for each pair",
        lambda: solve(device, kernels, setup, sources, real),
        lambda results: check(setup, sources, real, results),
    )
