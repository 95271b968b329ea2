"""A run of a fraction of a second for every model and kind of study, on synthetic data, and how results compare."""

from pathlib import Path

import h5py
import numpy as np
from conftest import SOURCE

SAMPLES = sorted((SOURCE / "tests/formats/1").glob("*.orrery"))
COARSE = ["resolution", "edge"]  # What those tiny samples need to accept.

WAVE = """model = 'gross-pitaevskii'
parameters.g = 3
compute.accept = ['step', 'resolution', 'edge']
[setup]
lengths = [9, 8]
potential = '(x^2 + y^2)/2'
nonlinearity = 'g*abs2(psi)'
initial = 'exp(-x^2 - y^2)'
dt = 0.01
"""
LIGHT = """model = 'pulse'
[[setup.pulse]]
shape = 'gaussian'
wavelength = '1030 nm'
fwhm = '100 fs'
"""
RADAR = """
motion = { type = 'constant-velocity', noise_density = 0.5 }
sensor = { type = 'range-bearing', std = [2, 0.02] }
"""
START = "initial = { mean = [1000, -5, 500, 3], std = [10, 2, 10, 2] }\n"

WORKLOADS = {
    "gross-pitaevskii": f"""{WAVE}points = [64, 64]
        trajectories = 4
        duration = 2
        store = ['field', 'vortices']
        stage = [{{ kind = 'imaginary', saves = 4 }}, {{ kind = 'ground', tolerance = 1e-5 }},
                 {{ noise = 0.5, saves = 12 }}]""",
    "pulse": f"""{LIGHT}peak_power = '20 kW'
        noise = true
        [setup]
        grid = {{ points = 2048, window = '6 ps' }}
        coherence.trials = 5
        element = [{{ kind = 'fibre', length = '20 cm', saves = 9, material = 'fused-silica', area = '30 um^2' }},
                   {{ kind = 'filter', gdd = '-400 fs^2' }},
                   {{ kind = 'fibre', length = '20 cm', saves = 4, gamma = 0.004, betas = [-2e-26] }}]""",
    "pulse-beam": f"""{LIGHT}peak_power = '6 MW'
        waist = '90 um'
        [setup]
        grid = {{ points = 128, window = '800 fs' }}
        transverse = {{ geometry = 'radial', points = 64, radius = '400 um' }}
        element = [{{ kind = 'lens', focal_length = '20 cm' }},
                   {{ kind = 'bulk', length = '15 mm', saves = 20, material = 'fused-silica' }}]""",
    "matrix-profile": "model = 'matrix-profile'\nsetup = { series = 'walk.npy', window = 50 }",
    "contrast-profile": """model = 'contrast-profile'
        setup = { positive = 'a.npy', negative = 'b.npy', window = 40, platos = 3, max_frequency = 3 }""",
    "step-functions": """model = 'step-functions'
        [setup]
        block_size = 200
        neighbors = 3
        embedding = 2
        statistics = true
        functions = [{ formula = 'sin(6*t + k/300)', count = 1000, points = [20, 200] }]""",
    "filter": f"""model = 'filter'
        [setup]
        method = 'ukf'
        store = 'summary'
        simulate = {{ steps = 1500, trajectories = 100 }}{RADAR}{START}""",
    "filter-particles": f"""model = 'filter'
        compute.accept = ['convergence']
        [setup]
        method = 'sir'
        particles = 5000
        simulate = {{ steps = 700 }}{RADAR}{START}""",
    "tracker": f"""model = 'tracker'
        [setup]
        scans = 150
        gospa_cutoff = 30
        initial.velocity_std = 5
        simulate = {{ targets = 300, region = [[-3e3, 3e3], [-3e3, 3e3]], clutter_rate = 100 }}{RADAR}""",
    "assignment": "model = 'assignment'\nsetup = { batch = true, costs = 'costs.npy' }",
    "coordinates": """model = 'coordinates'
        setup = { points = 'points.npy', from = 'ecef', to = ['geodetic', 'enu'], origin = [50, 8, 100] }""",
    "custom-kernel": """model = 'custom-kernel'
        [setup]
        steps = 2000
        saves = 20
        array = [{ name = 'u', shape = [200, 200], fill = 'sin(i0*i1)' }]
        formula.u = '(u + u_after0 + u_after1)/3'""",
    "sweep": f"""{WAVE}points = [32, 32]
        duration = 3
        saves = 3
        noise = 0.1
        [study]
        kind = 'sweep'
        axis = [{{ key = 'parameters.g', from = 1, to = 2, count = 12 }},
                {{ key = 'setup.saves', values = [1, 3] }}]""",
    "fit": f"""{WAVE}points = [32, 32]
        duration = 8
        saves = 2
        observables.size = 'x^2*abs2(psi)'
        [study]
        kind = 'fit'
        dataset = 'size'
        target = [0.4, 1.5, 0.6]
        vary = [{{ key = 'parameters.g', min = 0 }}]""",
}

DATA = {
    "walk.npy": lambda random: random.normal(size=30_000).cumsum(),
    "a.npy": lambda random: random.normal(size=9000).cumsum(),
    "b.npy": lambda random: random.normal(size=8000).cumsum(),
    "costs.npy": lambda random: random.random((300, 100, 100)),
    "points.npy": lambda random: random.normal(scale=5e6, size=(600_000, 3)),
}


def write_workload(name):
    for file, make in DATA.items():
        if file in WORKLOADS[name]:
            np.save(file, make(np.random.default_rng(1)))
    Path("p.orrery").write_text("format = 1\n" + WORKLOADS[name])
    return "p.orrery"


def read_plainly(path):
    """The status, and for each dataset its numbers and which of them the file marks as valid. Uses only h5py."""
    datasets = {}
    with h5py.File(path) as file:
        for name in set(file["results"]) | set(file.get("blocks", [])):
            if name.endswith("_seconds"):
                continue
            if name in file["results"]:
                numbers = file["results"][name][()]
            else:
                blocks = file["blocks"][name]
                numbers = np.concatenate([blocks[str(k)] for k in range(len(blocks))] or [[]])
            progress = file["progress"][name][()] if name in file["progress"] else None
            datasets[name] = np.atleast_1d(numbers), progress
        return file.attrs["status"], datasets


def same_bits(got, wanted):
    return got.tolist() == wanted.tolist() if got.dtype == object else got.tobytes() == wanted.tobytes()


def assert_equal_results(path, wanted):
    status, datasets = read_plainly(path)
    assert (status, set(datasets)) == ("complete", set(wanted))
    for name, (numbers, _) in datasets.items():
        assert numbers.shape == wanted[name][0].shape, name
        assert same_bits(numbers, wanted[name][0]), name


def is_provisional(name, datasets):
    """Whether the manual says that in an unfinished result it holds the state, or the best, so far."""
    by_rounds = "index" in datasets or "plato_negative_source" in datasets
    return by_rounds or name.startswith(("fit_", "study_", "beam_field", "tiles_done"))


def assert_counts_are_right(path, wanted):
    status, datasets = read_plainly(path)
    if status == "complete":
        assert_equal_results(path, wanted)
    for name, (numbers, progress) in datasets.items():
        if progress is None:
            continue
        whole = wanted[name][0]
        if progress.ndim == 0 and name.endswith("profile") and "index" in datasets:
            assert np.all(numbers[:progress] >= whole[:progress] - 1e-9), name
        elif status != "complete" and is_provisional(name, datasets):
            continue
        elif progress.ndim == 0:
            assert same_bits(numbers[:progress], whole[:progress]), name
        elif "tiles_done" in datasets:
            edge, count = wanted["block_size"][0][0], len(wanted["group"][0])
            valid = np.kron(progress, np.ones((edge, edge)))[:count, :count] > 0
            valid = valid if numbers.ndim == 2 else valid[np.triu_indices(count, 1)]
            assert same_bits(numbers[valid], whole[valid]), name
        else:  # The points of a sweep, whose datasets may yet grow.
            fits = whole[tuple(map(slice, numbers.shape))]
            assert same_bits(numbers[progress > 0], fits[progress > 0]), name
