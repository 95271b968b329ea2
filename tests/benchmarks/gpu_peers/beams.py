"""Pulsed beams by RK4IP with a fixed step. The transverse transform is cuFFT's, or a Hankel matrix in cuBLAS."""

import numpy as np

from .device import BACKWARD, FORWARD, open_device
from .peer import Peer, read_project

C, EPS0 = 299792458.0, 8.8541878128e-12
SILICA = [0.6961663, 0.4079426, 0.8974794], [0.0684043**2, 0.1162414**2, 9.896161**2]
BBO_E = [1.151075, 0.21803, 0.656], [0.007142, 0.02259, 263]
BBO_O = [0.90291, 0.83155, 0.76536], [0.003926, 0.018786, 60.01]


def index(glass, w):
    square = (2e6 * np.pi * C / w) ** 2
    return np.sqrt(1 + sum(b * square / (square - c) for b, c in zip(*glass, strict=True)))


def slowness(glass, w):
    """The inverse of the group velocity, by a complex step."""
    return np.imag(index(glass, w + 1j) * (w + 1j)) / C


class Radial:
    """The modes are orthonormal. Saved rows have one more point than steps use, which is the axis."""

    rank = 1

    def __init__(self, device, kernels, plane, waist):
        m, radius = plane["points"], plane["radius"]
        zeros, slopes, matrix = device.zeros(m + 1, float), device.zeros(m + 1, float), device.zeros((m, m), float)
        kernels.bessel_zeros(m + 1, zeros, slopes, m + 1)
        kernels.hankel_matrix((m, m), zeros, slopes, matrix, m)
        zeros, slopes, matrix = device.download(zeros), device.download(slopes)[:m], device.download(matrix)
        matrix = 1.5 * matrix - 0.5 * matrix @ matrix @ matrix
        root = np.sqrt(4 * np.pi) * radius / zeros[m] / slopes
        self.shape, self.axis, self.areas, self.mode_area = (m,), m, np.append(root**2, 0), 1.0
        self.kappa2 = (zeros[:m] / radius) ** 2
        profile = np.exp(-((zeros[:m] * radius / zeros[m] / waist) ** 2)) * np.sqrt(2 / np.pi) / waist
        self.beam = matrix @ (root * profile)
        self.forward = device.upload(matrix * root)
        self.back = device.upload(np.vstack([matrix / root[:, None], 1 / (np.sqrt(np.pi) * radius * slopes)]))


class Cartesian:
    """The beam is even, so the sign of the transverse transform is of no account."""

    rank = 3

    def __init__(self, plane, waist):
        m, width, (wx, wy) = plane["points"], plane["width"], waist
        x, k = (np.arange(m) - m // 2) * width / m, 2 * np.pi * np.fft.fftfreq(m, width / m)
        self.shape, self.axis = (m, m), m // 2 * (m + 1)
        self.areas, self.mode_area = np.full(m * m, (width / m) ** 2), width**2
        self.kappa2 = (k**2 + k[:, None] ** 2).ravel()
        along_x, along_y = (np.fft.fft(np.exp(-((x / w) ** 2))) / m for w in (wx, wy))
        self.beam = np.outer(along_y, along_x).ravel() * np.sqrt(2 / (np.pi * wx * wy))


class Silica:
    """Kerr and Raman response of one polarisation, in all bins."""

    p = 1

    def __init__(self, device, kernels, plane, t, w, spectrum):
        self.device, self.kernels, self.plane, n, w0 = device, kernels, plane, len(t), w[0]
        self.bins, self.spectrum = np.arange(n), spectrum
        self.wavenumber = index(SILICA, np.clip(w, 2 * np.pi * C / 3.71e-6, None)) * w / C
        self.detuning = self.wavenumber - index(SILICA, w0) * w0 / C - slowness(SILICA, w0) * (w - w0)
        self.factor = 2.7e-20j * w / C / (n if plane.rank == 1 else n * len(plane.beam))
        beat = 2 * np.pi * np.fft.rfftfreq(n, t[1] - t[0])
        response = (0.82 + 0.18 * (12.2e-15**-2 + 32e-15**-2) / ((1 / 32e-15 + 1j * beat) ** 2 + 12.2e-15**-2)) / n
        response[-1] = response[-1].real  # cuFFT needs a real Nyquist bin.
        self.response = device.upload(response)
        self.intensity = device.zeros((*plane.shape, n), float)
        self.beats = device.zeros((*plane.shape, len(beat)), complex)
        self.field = device.zeros((len(plane.areas), n), complex)

    def to_field(self, state):
        if self.plane.rank == 1:
            self.device.multiply(self.plane.back, state, self.field)
            self.device.fft(self.field, self.field, FORWARD)
        else:
            self.device.fft(state, self.field.reshape(state.shape), FORWARD, 3)

    def evaluate(self, trial):
        device, kernels, plane, size = self.device, self.kernels, self.plane, trial.size
        work = self.field[:-1] if plane.rank == 1 else trial
        if plane.rank == 1:
            device.multiply(plane.back[:-1], trial, work)
        device.fft(work, work, FORWARD, plane.rank)
        kernels.square(size, work, self.intensity, size)
        device.fft(self.intensity, self.beats, FORWARD)
        kernels.respond(self.beats.size, self.beats, self.response, self.beats.size, self.response.size)
        device.fft(self.beats, self.intensity, BACKWARD)
        kernels.apply(size, work, self.intensity, size)
        device.fft(work, work, BACKWARD, plane.rank)
        if plane.rank == 1:
            device.multiply(plane.forward, work, trial)


class Crystal:
    """The ooe interaction in BBO, with the carrier resolved. The state has only the bins of the band."""

    p = 2

    def __init__(self, device, kernels, plane, t, w, spectrum, element):
        self.device, self.kernels, self.plane, n, w0 = device, kernels, plane, len(t), w[0]
        band = np.flatnonzero((w <= 2 * np.pi * C / element["band"][0]) & (w >= 2 * np.pi * C / element["band"][1]))
        w, theta = w[band], element["theta"]
        self.bins, self.spectrum = np.append(band, n + band), np.append(np.zeros(len(band)), spectrum[band])
        ordinary = index(BBO_O, w)
        refraction = np.array([1 / np.hypot(np.cos(theta) / ordinary, np.sin(theta) / index(BBO_E, w)), ordinary])
        self.wavenumber = refraction * w / C
        self.detuning = self.wavenumber - slowness(BBO_O, w0) * w
        scale = 1 / np.sqrt(refraction)
        self.factor = 2j * w / C * element["d_eff"] * np.sqrt(2 / (EPS0 * C)) * scale / n
        slots = np.full(2 * n, -1, np.int32)
        slots[self.bins] = np.arange(len(self.bins))
        self.slots, self.places = device.upload(slots), device.upload(self.bins.astype(np.int32))
        self.scale, self.ones = device.upload(scale), device.upload(np.ones_like(scale))
        self.carrier = device.upload(np.exp(1j * w0 * t))
        self.band = device.zeros((len(plane.areas), len(self.bins)), complex)
        self.field = device.zeros((len(plane.areas), 2, n), complex)

    def to_time(self, state, points, scale):
        work, row = self.field[:points], self.slots.size
        self.device.multiply(self.plane.back[:points], state, self.band[:points])
        self.kernels.spread((row, points), self.band, self.slots, scale, work, row, len(self.bins))
        self.device.fft(work, work, FORWARD)
        return work

    def to_field(self, state):
        self.to_time(state, len(self.plane.areas), self.ones)

    def evaluate(self, trial):
        (m, row), n = trial.shape, self.carrier.size
        work = self.to_time(trial, m, self.scale)
        self.kernels.mix((n, m), work, self.carrier, n)
        self.device.fft(work, work, BACKWARD)
        self.kernels.gather((row, m), work, self.places, self.band, 2 * n, row)
        self.device.multiply(self.plane.forward, self.band[:m], trial)


def solve(device, kernels, setup):
    pulse, element, h = setup["pulse"], setup["element"][0], setup["stepper"]["step"]
    n, window, saves = setup["grid"]["points"], setup["grid"]["window"], element["saves"]
    t = (np.arange(n) - n // 2) * window / n
    w = 2 * np.pi * (C / pulse["wavelength"] + np.fft.fftfreq(n, window / n))
    peak_power = pulse.get("peak_power") or pulse["energy"] / (pulse["t0"] * np.sqrt(np.pi))
    spectrum = np.fft.ifft(np.sqrt(peak_power) * np.exp(-(t**2) / (2 * pulse["t0"] ** 2)))
    if setup["transverse"]["geometry"] == "radial":
        plane = Radial(device, kernels, setup["transverse"], pulse["waist"])
    else:
        plane = Cartesian(setup["transverse"], pulse["waist"])
    if element["kind"] == "crystal":
        medium = Crystal(device, kernels, plane, t, w, spectrum, element)
    else:
        medium = Silica(device, kernels, plane, t, w, spectrum)

    p, row, modes, points = medium.p, len(medium.bins), len(plane.beam), len(plane.areas)
    state, total, trial, half = (device.zeros((*plane.shape, row), complex) for _ in range(4))
    tables = plane.beam.astype(complex), plane.kappa2, medium.spectrum, medium.wavenumber, medium.detuning
    kernels.begin_beam(state.size, *map(device.upload, tables), state, trial, half, state.size, row, h)
    factor, areas = device.upload(medium.factor), device.upload(plane.areas)
    mode_weights = device.upload(np.full(modes, plane.mode_area * window**2))

    def step():
        for number in range(4):
            medium.evaluate(trial)
            kernels.stage(state.size, number, half, factor, state, total, trial, state.size, row, h)

    shapes = {"spectrum": (row,), "power": (p, n), "fluence": (points,), "peak_intensity": (1,)}
    saved = {key: device.zeros((saves + 1, *shape), float) for key, shape in shapes.items()}
    on_axis, field = device.host_array((saves + 1, p, n), complex), medium.field.reshape(points, p, n)
    repeat = device.repeater(step, 2)
    for save in range(saves + 1):
        repeat(round(element["length"] / saves / h) if save else 0)
        medium.to_field(state)
        spectrum, power, fluence, peak = (array[save] for array in saved.values())
        kernels.sum_over_plane((row, max(modes // 16, 1)), state, mode_weights, spectrum, modes, row)
        kernels.sum_over_plane((p * n, max(points // 16, 1)), field, areas, power, points, p * n)
        kernels.sum_over_time(32 * points, field, fluence, peak, points, p, n, window / n)
        device.download(field[plane.axis], on_axis[save])

    results = {key: device.download(array) for key, array in saved.items()}
    spectra = np.zeros((saves + 1, p * n))
    spectra[:, medium.bins] = results["spectrum"]
    return results | {
        "frequency": np.fft.fftshift(w) / (2 * np.pi),
        "spectrum": np.fft.fftshift(spectra.reshape(-1, p, n), -1),
        "fluence": results["fluence"][:, :modes].reshape(-1, *plane.shape),
        "peak_intensity": results["peak_intensity"][:, 0],
        "field": on_axis,
        "beam_field": device.download(field[:modes]).swapaxes(0, 1).reshape(1, p, *plane.shape, n),
    }


def check(setup, results):
    """The spectrum must change. A crystal keeps the energy and silica the photons, and Parseval's theorem holds."""
    spectra, window = results["spectrum"].sum(1), setup["grid"]["window"]
    if abs(spectra[-1] - spectra[0]).sum() < 1e-3 * spectra[0].sum():
        raise ArithmeticError("the spectrum has not changed")
    kept = spectra.sum(1) if setup["element"][0]["kind"] == "crystal" else spectra @ (1 / results["frequency"])
    parseval = results["power"].sum(1).mean(1) * window**2 / spectra.sum(1)
    return abs(kept / kept[0] - 1).max() + abs(parseval - 1).max(), 1e-4


def prepare(name, inputs, cpu, short):
    setup = read_project("pulse-spatial", name)["setup"]
    if short:
        setup["transverse"]["points"] = 24
        setup["grid"]["points"] //= 2 if name == "bbo-shg" else 4
        setup["element"][0] |= {"length": 12 * setup["stepper"]["step"], "saves": 2}
    device = open_device(cpu)
    kernels = device.kernels("beams.cu")
    libraries = "cuFFT, cuBLAS" if setup["transverse"]["geometry"] == "radial" else "cuFFT"
    return Peer(
        f"CuPy: {libraries}, fused kernels, CUDA graph",
        lambda: solve(device, kernels, setup),
        lambda results: check(setup, results),
        remarks=device.remarks,
    )
