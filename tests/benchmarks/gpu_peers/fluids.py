"""Strang splitting with merged half steps: two transforms and two kernels a step, replayed from a graph."""

import math

import numpy as np

from .device import BACKWARD, FORWARD, open_device
from .peer import Peer, read_project

LARGER = {
    "uniform-2048": ("uniform-2d", {"points": [2048] * 2, "lengths": [768] * 2, "duration": 12.5, "saves": 1}),
    "uniform-4096": ("uniform-2d", {"points": [4096] * 2, "lengths": [1536] * 2, "duration": 5, "saves": 1}),
    "trap-256": ("trap-3d", {"points": [256] * 3, "dt": 0.001, "duration": 0.2}),
}


class Grid:
    """All axes are alike."""

    def __init__(self, setup):
        self.n, self.length, self.rank = setup["points"][0], setup["lengths"][0], len(setup["points"])
        self.trajectories, self.saves = setup.get("trajectories", 1), setup["saves"]
        self.shape = (self.trajectories, setup.get("components", 1)) + (self.n,) * self.rank
        self.size = self.trajectories * self.n**self.rank  # Of one component.
        self.cell = (self.length / self.n) ** self.rank
        self.steps = math.ceil(setup["duration"] / self.saves / setup["dt"] - 1e-9)  # Between two rows.
        self.h = setup["duration"] / self.saves / self.steps
        self.k = 2 * np.pi * np.fft.fftfreq(self.n, self.length / self.n)


def begin(device, kernels, name, grid, psi):
    """Writes the initial state. Returns `kinetic()` and `local(s, opening)`, for a time s of h or h/2."""
    n, size, h, now = grid.n, grid.size, grid.h, device.zeros(1, np.int32)
    if name == "exciton-photon-2d":
        tables = device.zeros((7, size), complex)
        kernels.polariton_tables(size, tables, n, grid.length, h)
        return (
            lambda: kernels.polariton_kinetic(size, psi, tables, now, size),
            lambda s, _: kernels.polariton_local(size, psi, tables[3 if s == h else 5 :], now, size, h, s),
        )

    dispersion = 1.975 * grid.k**2 - 0.744 - 0.0357j if name == "wigner-1d" else grid.k**2 / 2
    table = device.upload(np.exp(-1j * h * dispersion) / n)

    def kinetic():
        kernels.kinetic(size, psi, table, now, size, n, grid.rank)

    def noisy(s, opening):
        kernels.wigner_local(size, psi, now, opening, size, 1 / grid.cell, math.sqrt(0.0357 * s / grid.cell), s)

    if name == "wigner-1d":
        kernels.wigner_start(size, psi, size, grid.cell)
        return kinetic, noisy
    if name == "trap-3d":
        kernels.trap_start(size, psi, size, n, grid.length)
        return kinetic, lambda s, _: kernels.trap_local(size, psi, size, n, grid.length / n, s)
    kernels.uniform_start(size, psi, size, n, grid.length)
    return kinetic, lambda s, _: kernels.uniform_local(size, psi, size, s)


def solve(device, kernels, name, setup):
    grid = Grid(setup)
    psi, sums = device.zeros(grid.shape, complex), device.zeros((grid.saves + 1, 2), float)
    kinetic, local = begin(device, kernels, name, grid, psi)
    ensemble = grid.trajectories > 1
    if ensemble:
        frames = device.zeros((grid.saves + 1, 1, grid.n), float)
    else:
        frames = device.host_array((grid.saves + 1, *grid.shape), complex)

    def step(s=grid.h):
        device.fft(psi, psi, FORWARD, grid.rank)
        kinetic()
        device.fft(psi, psi, BACKWARD, grid.rank)
        local(s, False)

    repeat = device.repeater(step, 10)
    for row in range(grid.saves + 1):
        if row:
            local(grid.h / 2, True)
            repeat(grid.steps - 1)
            step(grid.h / 2)
        kernels.moments(min(grid.size, 1 << 18), psi, sums[row], grid.size)
        if ensemble:
            kernels.mean_density((grid.n, 32), psi, frames[row], grid.n, grid.trajectories)
        else:
            device.download(psi, frames[row])
    norm, quartic = device.download(sums).T * grid.cell / grid.trajectories
    return {"norm": norm, "quartic": quartic} | (
        {"density": device.download(frames)} if ensemble else {"field": frames}
    )


def plain_solution(setup):
    """The last state by NumPy, from the formulas in the project's text."""
    grid, rng = Grid(setup), np.random.default_rng(1)
    x = (np.arange(grid.n) / grid.n - 0.5) * grid.length
    names = {"exp": np.exp, "sin": np.sin, "cos": np.cos, "sqrt": np.sqrt, "abs2": lambda a: abs(a) ** 2}
    names |= {"pi": np.pi, "i": 1j, "dV": grid.cell, "k2": sum(np.ix_(*[grid.k**2] * grid.rank))}
    names |= dict(zip("xyz", np.ix_(*[x] * grid.rank)[::-1], strict=False))
    count, axes = grid.shape[1], range(-grid.rank, 0)

    def value(formula):
        if isinstance(formula, list):
            return np.stack(np.broadcast_arrays(*map(value, formula)))
        return eval(str(formula).replace("^", "**"), names) + np.zeros(grid.shape[2:])

    def term(key):
        formulas = setup.get(key, 0)
        formulas = formulas if isinstance(formulas, list) else [formulas] * count
        return np.stack([value(formula) + np.zeros_like(psi[:, 0]) for formula in formulas], 1)

    def noise():
        return rng.standard_normal((*grid.shape, 2)) @ [1, 1j] / math.sqrt(2 * grid.cell)

    def local(s, t):
        names.update(t=t, psi=psi[:, 0], psi2=psi[:, -1])
        turn = np.exp(-0.5j * s * (term("potential") + term("nonlinearity")))
        return turn * (turn * psi + s * term("pump")) + term("noise") * math.sqrt(s) * noise()

    matrix = value(setup.get("dispersion", "k2/2")).reshape(count, count, *grid.shape[2:])
    energies, modes = np.linalg.eig(np.moveaxis(matrix, (0, 1), (-2, -1)))
    propagator = modes * np.exp(-1j * grid.h * energies)[..., None, :] @ np.linalg.inv(modes)
    psi = np.zeros(grid.shape, complex)
    psi = term("initial") + term("initial_noise") * noise()
    for row in range(grid.saves):
        for j in range(grid.steps):
            psi = local(grid.h if j else grid.h / 2, (row * grid.steps + j) * grid.h)
            psi = np.fft.ifftn(np.einsum("...ab,mb...->ma...", propagator, np.fft.fftn(psi, axes=axes)), axes=axes)
        psi = local(grid.h / 2, (row + 1) * grid.steps * grid.h)
    return psi


def check(setup, results):
    psi, grid = plain_solution(setup), Grid(setup)
    density = abs(psi[:, 0]) ** 2
    if "field" in results:
        quartic = results["quartic"][-1] / ((density**2).sum() * grid.cell)
        return abs(results["field"][-1] - psi).max() / abs(psi).max() + abs(quartic - 1), 1e-10
    mean = results["density"][-1].mean()  # The two differ in their noise, so only statistics can agree.
    variance = results["quartic"][-1] / grid.length - mean**2
    return abs(mean / density.mean() - 1) + abs(variance / density.var() - 1), 0.05


def prepare(name, inputs, cpu, short):
    name, changes = LARGER.get(name, (name, {}))
    setup = read_project("gross-pitaevskii", name)["setup"] | changes
    if short:
        rank = len(setup["points"])
        setup |= {"points": [[64, 48, 20][rank - 1]] * rank, "duration": 28 * setup["dt"], "saves": 2}
    device = open_device(cpu)
    kernels = device.kernels("fluids.cu")
    return Peer(
        "CuPy: cuFFT, fused kernels, CUDA graph",
        lambda: solve(device, kernels, name, setup),
        lambda results: check(setup, results),
        lambda results: results["quartic"][-1],
        device.remarks,
    )
