"""Pulses in fibres by ERK4(3)-IP. Shots are a batch, and each has its own step, which the device controls."""

import math

import numpy as np

from .device import BACKWARD, FORWARD, open_device
from .peer import Peer, read_project

C, HBAR, TOLERANCE = 299792458.0, 1.054571817e-34, 1e-6
CONTROL_SIZE, STATUS = 10, 4  # Of `Control` in fibres.cu.
STEPS_IN_GRAPH, STEPS_BETWEEN_LOOKS = 4, 16


def responses(model, n, window):
    """Kerr and Raman together: of a polarisation's own intensity, of the other's, and of their product."""
    s = -2j * np.pi * np.fft.rfftfreq(n, window / n)
    h1 = (12.2e-15**-2 + 32e-15**-2) / ((1 / 32e-15 - s) ** 2 + 12.2e-15**-2)
    h2 = (1 - 2 * s * 96e-15) / (1 - s * 96e-15) ** 2
    f, hb = (0.18, 0.25 * h1) if model == "blow-wood" else (0.245, 0.04 * h1 + 0.21 * h2)
    other, mixed = ((1 - f) / 3 + f * 0.75 * h1) / n, (2 * (1 - f) / 3 + f * hb) / n
    table = np.array([other + mixed, other, mixed])
    table[:, -1] = table[:, -1].real  # cuFFT needs a real Nyquist bin.
    return table


def initial_spectra(pulse, omega, window, shots, p):
    n = len(omega)
    t = (np.arange(n) - n // 2) * window / n
    theta, chi = (pulse.get("polarisation", {}).get(key, 0) for key in ("angle", "ellipticity"))
    rotation = np.array([[np.cos(theta), -np.sin(theta)], [np.sin(theta), np.cos(theta)]])
    jones = rotation @ [np.cos(chi), 1j * np.sin(chi)]
    spectrum = np.fft.ifft(pulse["peak_power"] ** 0.5 / np.cosh(np.minimum(abs(t) / pulse["t0"], 100)))
    state = np.tile(jones[:p, None] * spectrum, (shots, 1, 1))
    if pulse.get("noise"):
        phases = np.array([np.random.default_rng(shot).random((p, n)) for shot in range(shots)])
        state += np.sqrt(HBAR * omega / window) * np.exp(2j * np.pi * phases)
    return state


def solve(device, kernels, setup):
    pulse, fibre, n, window = setup["pulse"], setup["element"][0], setup["grid"]["points"], setup["grid"]["window"]
    shots, p = setup.get("coherence", {}).get("trials", 1), 2 if "polarisation" in pulse else 1
    size, bins, saves, length = p * n, n // 2 + 1, fibre["saves"], fibre["length"]
    omega0, offset = 2 * np.pi * C / pulse["wavelength"], 2 * np.pi * np.fft.fftfreq(n, window / n)
    omega = np.maximum(omega0 + offset, 0)
    beta = np.polyval([b / math.factorial(m) for m, b in enumerate([0, 0, *fibre["betas"]])][::-1], offset)
    split = fibre.get("birefringence", 0) * omega / (2 * C)
    longest = min(length / 50, pulse["wavelength"] / fibre.get("birefringence", 1e-99) / 16)

    beta = device.upload([beta + split, beta - split][:p])
    g = device.upload(np.tile(1j * fibre["gamma"] * omega / omega0 / n, p))
    response = device.upload(responses(fibre["raman"], n, window))
    total = device.upload(initial_spectra(pulse, omega, window, shots, p))
    state, slope, e, u, a = (device.zeros((shots, p, n), complex) for _ in range(5))
    r, s = device.zeros((shots, 2 * p - 1, n), float), device.zeros((shots, 2 * p - 1, bins), complex)
    rows = device.zeros((saves + 1, p, n), complex)
    # The first step has length 0 and ends at row 0. It gives the slope there.
    controls = np.zeros((shots, CONTROL_SIZE))
    controls[:, :STATUS] = 0.01 / (fibre["gamma"] * pulse["peak_power"]), -1, 1, 1
    controls = device.upload(controls)

    def evaluate():
        device.fft(a, a, FORWARD)
        kernels.products((n, shots), a, r, n, p)
        device.fft(r, s, FORWARD)
        kernels.respond((bins, shots), s, response, bins, p)
        device.fft(s, r, BACKWARD)
        kernels.apply((n, shots), a, r, n, p)
        device.fft(a, a, BACKWARD)

    def step():
        kernels.first_stage((size, shots), controls, beta, state, slope, e, u, total, a, rows, size)
        evaluate()
        for number in (2, 3, 4):
            kernels.later_stage((size, shots), number, controls, g, e, u, total, a, size)
            evaluate()
        kernels.estimate((size, shots), controls, g, a, u, total, size)
        kernels.judge(shots, controls, shots, saves, length, longest, TOLERANCE)

    repeat = device.repeater(step, STEPS_IN_GRAPH)
    for _ in range(20000 // STEPS_BETWEEN_LOOKS):
        repeat(STEPS_BETWEEN_LOOKS)
        status = device.download(controls)[:, STATUS]
        if status.all():
            break
    if (status != 1).any():
        raise ArithmeticError("the field is not finite, or the steps do not reach the exit")

    results = {"spectrum": device.zeros(rows.shape, float), "field": rows}
    kernels.spectra((n, (saves + 1) * p), rows, results["spectrum"], n, window**2)
    device.fft(rows, rows, FORWARD)
    if shots > 1:
        mean, degree = device.zeros((p, n), float), device.zeros((p, n), float)
        kernels.coherence(size, state, mean, degree, n, size, shots, window**2)
        device.fft(state, state, FORWARD)
        results |= {"mean_spectrum": mean, "coherence": degree, "trial_field": state}
    results = {key: device.download(array) for key, array in results.items()}
    return results | {"frequency": np.fft.fftshift(omega0 + offset) / (2 * np.pi)}


def check(results):
    """The spectrum must change, and keep its number of photons in every row."""
    frequency, spectra = results["frequency"], results["spectrum"].sum(1)
    if "mean_spectrum" in results:
        spectra = np.vstack([spectra, results["mean_spectrum"].sum(0)])
    if abs(spectra[-1] - spectra[0]).sum() < 0.1 * spectra[0].sum():
        raise ArithmeticError("the spectrum has not changed")
    photons = spectra @ (1 / frequency)
    return abs(photons / photons[0] - 1).max(), 1e-4


def prepare(name, inputs, cpu, short):
    setup = read_project("pulse", name)["setup"]
    if short:
        setup["grid"] = {"points": 512, "window": 32 * setup["pulse"]["t0"]}
        setup["element"][0] |= {
            "length": setup["element"][0]["length"] / (10 if name == "vector-65536" else 30),
            "saves": 3,
        }
        if "coherence" in setup:
            setup["coherence"]["trials"] = 3
    device = open_device(cpu)
    kernels = device.kernels("fibres.cu")
    description = "CuPy: cuFFT, fused kernels, CUDA graph, step control on the device"
    return Peer(description, lambda: solve(device, kernels, setup), check, remarks=device.remarks)
