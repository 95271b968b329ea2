"""Input past each limit of the manual is refused, within 2 GB. `--durations 0` shows how soon."""

import gzip
import resource
import struct
import subprocess
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

WAVE = "model = 'gross-pitaevskii'\n[setup]\nlengths = [1]\nduration = 1\ndt = 1e-9\n"


def wave(lines):
    return lambda: WAVE + lines


def profile_of(name, write):
    def project():
        write(Path(name))
        return f"model = 'matrix-profile'\nsetup = {{ series = '{name}', window = 8 }}"

    return project


def one_long_line(path):
    path.write_bytes(b"1," * 130_000_000)


def short_array(path):
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})


def hollow_dataset(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", (10**12,), "f8", chunks=(1024,))


def swollen_workbook(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/workbook.xml", " " * 1000)
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"PK\x01\x02") + 24, 3 * 10**9)  # Its size, in the directory.
    path.write_bytes(data)


def swollen_text(path):
    path.write_bytes(gzip.compress(b"0\n" * 10**7) * 150)


def swollen_archive(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", np.random.default_rng(1).bytes(3 * 10**6))
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"PK\x01\x02", -200) + 24, 3 * 10**9)
    path.write_bytes(data)


PAST_THE_LIMITS = {
    "project": (wave("#" * 16_000_001), "16 MB"),
    "formula": (wave(f"points = [8]\npotential = '{'x+' * 60_000}x'"), "100 kB"),
    "brackets": (wave(f"points = [8]\npotential = '{'(' * 40_000}x{')' * 40_000}'"), "200 levels"),
    "signs": (wave(f"points = [8]\npotential = '{'-' * 90_000}x'"), "200 levels"),
    "powers": (wave(f"points = [8]\npotential = '{'x^' * 40_000}x'"), "200 levels"),
    "key": (wave("a." * 1_000_000 + "a = 1"), "64 parts"),
    "lists": (wave("points = " + "[" * 1_000_000), "nested"),
    "line": (profile_of("x.csv", one_long_line), "256 MB"),
    "workbook": (profile_of("x.xlsx", swollen_workbook), "2 GB"),
    "gzip": (profile_of("x.csv.gz", swollen_text), "decompresses to over"),
    "npz": (profile_of("x.npz", swollen_archive), "memory"),
    "npy": (profile_of("x.npy", short_array), "declares"),
    "hdf5": (profile_of("x.h5", hollow_dataset), "memory"),
    "grid": (wave("points = [1000000000]"), "memory"),
    "grid within the machine": (wave("points = [100000000]\nsaves = 1"), "memory"),
    "frames": (wave("points = [1000000]\nsaves = 1000000"), "disk"),
    "rows": (wave("points = [8]\nsaves = 900000000\ntrajectories = 100000\nstore = ['field']"), "disk"),
}

SAMPLES = Path(__file__).parents[1] / "formats/1"
GROWN = {
    "pulse": ["setup.grid.points=2147483648", "setup.coherence.trials=2000000000", "setup.element.0.saves=2000000000"],
    "pulse-beam": ["setup.transverse.points=1000000"],
    "step-functions": ["setup.functions.1.count=2000000000", "setup.functions.1.points=2000000000"],
    "filter-particles": ["setup.particles=2000000000"],
    "tracker": ["setup.simulate.targets=2000000000", "setup.scans=2000000000", "setup.simulate.clutter_rate=1e12"],
    "custom-kernel": ["setup.array.2.shape=[40000,50000]"],
    "contrast-profile": ["setup.platos=2000000000", "setup.max_frequency=2000000000"],
    "sweep": ["study.axis.0.count=2000000000"],
}


def refusal(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)

    command = ["orrery", "run", *arguments, "-o", "r.h5", "--backend", "cpu", "--threads", "2"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, timeout=20)
    assert done.returncode == 2, done.stderr
    assert not list(Path().glob("r.h5*"))
    assert len(done.stderr) < 2000
    return done.stderr


@pytest.fixture(params=PAST_THE_LIMITS)
def words(request):
    """The expected error text for p.orrery, which is written here so that it is not timed."""
    make, words = PAST_THE_LIMITS[request.param]
    Path("p.orrery").write_text("format = 1\n" + make())
    return words


def test_a_file(words):
    assert words in refusal("p.orrery")


@pytest.mark.parametrize(("sample", "change"), [(name, change) for name in GROWN for change in GROWN[name]])
def test_a_size(sample, change):
    said = refusal(SAMPLES / f"{sample}.orrery", "--set", change)
    assert change.split("=")[0].split(".")[1] in said
