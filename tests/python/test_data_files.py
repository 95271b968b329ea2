"""Files as other programs write them give the clean file's numbers."""

import gzip
import wave
from pathlib import Path

import h5py
import numpy as np
import orrery
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::orrery.OrreryWarning")

RANDOM = np.random.default_rng(4)
LOG = pd.DataFrame(
    {"when": pd.date_range("2026-03-12 23:50", periods=30, freq="90s"), "level": RANDOM.normal(50, 9, 30).round(4)}
)
SITES = pd.DataFrame(
    {
        "name": list("abcdef"),
        "lon": RANDOM.uniform(-99, 99, 6).round(5),
        "lat": RANDOM.uniform(-60, 60, 6).round(5),
        "h": RANDOM.integers(0, 900, 6),
    }
)
COSTS = pd.DataFrame(RANDOM.uniform(0, 2000, (4, 4)).round(2), columns=list("wxyz"))


def read_series(source):
    return orrery.run(model="matrix-profile", setup={"series": source, "window": 4})["series"]


def read_points(source):
    return orrery.run(model="coordinates", setup={"points": source, "from": "geodetic", "to": "ecef"})["points"]


def read_total(source):
    return orrery.run(model="assignment", setup={"costs": source})["total"]


def as_r(frame, path, separator, corner):
    """write.csv has an empty heading over the row names, and write.table none."""
    quoted = frame.astype({name: str for name in frame if frame[name].dtype.kind == "M"})
    lines = [separator.join(corner + [f'"{name}"' for name in frame])]
    for number, row in enumerate(quoted.itertuples(index=False), 1):
        lines.append(
            separator.join(f'"{cell}"' if isinstance(cell, str) else str(cell) for cell in (str(number), *row))
        )
    Path(path).write_text("\n".join(lines) + "\n")


def as_records(frame):
    return frame.to_records(index=False, column_dtypes={name: "U4" for name in frame if frame[name].dtype.kind == "O"})


def as_hdf5(frame, path):
    texts = {name: "S19" for name in frame if frame[name].dtype.kind in "OM"}
    with h5py.File(path, "w") as file:
        file["table"] = frame.astype(dict.fromkeys(texts, str)).to_records(index=False, column_dtypes=texts)


WRITERS = {
    "plain.csv": lambda frame, path: frame.to_csv(path, index=False),
    "pandas.csv": lambda frame, path: frame.to_csv(path),
    "pandas-twice.csv": lambda frame, path: frame.rename_axis("Unnamed: 0").to_csv(path),
    "pandas.csv.gz": lambda frame, path: frame.to_csv(path),
    "excel-german.csv": lambda frame, path: frame.to_csv(
        path,
        sep=";",
        decimal=",",
        index=False,
        date_format="%d.%m.%Y %H:%M:%S",
        encoding="utf-8-sig",
        lineterminator="\r\n",
    ),
    "excel-us.txt": lambda frame, path: frame.to_csv(path, sep="\t", index=False, date_format="%m/%d/%Y %I:%M:%S %p"),
    "matlab.csv": lambda frame, path: frame.to_csv(path, index=False, date_format="%d-%b-%Y %H:%M:%S"),
    "quoted.csv": lambda frame, path: frame.to_csv(path, index=False, quoting=1),
    "r.csv": lambda frame, path: as_r(frame, path, ",", ['""']),
    "r.txt": lambda frame, path: as_r(frame, path, " ", []),
    "pandas.xlsx": lambda frame, path: frame.to_excel(path),
    "offset.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=3, startcol=2),
    "records.npy": lambda frame, path: np.save(path, as_records(frame)),
    "records.npz": lambda frame, path: np.savez_compressed(path, table=as_records(frame)),
    "records.data": as_hdf5,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_writer_gives_the_same_numbers(name):
    for frame, read, clean in [
        (LOG, read_series, LOG["level"].to_numpy()),
        (SITES, read_points, SITES[["lat", "lon", "h"]].to_numpy()),
        (COSTS, read_total, COSTS.to_numpy()),
    ]:
        WRITERS[name](frame, name)
        assert np.array_equal(read(name), read(clean))


@pytest.mark.parametrize("seed", range(20))
def test_records_of_any_types(seed):
    random = np.random.default_rng(seed)
    types = [random.choice(["<", ">"]) + random.choice(["i2", "u4", "i8", "f4", "f8", "U3", "S5"]) for _ in range(5)]
    types[wanted := random.integers(5)] = random.choice(["<i2", ">i8", ">f4", "<f8", "u1"])
    records = np.zeros(12, np.dtype([(f"c{k}", kind) for k, kind in enumerate(types)], align=bool(seed % 2)))
    records[f"c{wanted}"] = random.permutation(12)
    np.save("r.npy", records)
    with h5py.File("r.h5", "w") as file:
        file["r"] = records[[name for name in records.dtype.names if records.dtype[name].kind != "U"]]
    for name in ["r.npy", "r.h5"]:
        assert np.array_equal(read_series({"file": name, "column": f"c{wanted}"}), records[f"c{wanted}"])


@pytest.mark.parametrize("width", [1, 2, 4])
def test_sound_has_full_scale_one(width):
    samples = np.random.default_rng(width).integers(-100, 100, (50, 2))
    with wave.open("s.wav", "wb") as file:
        file.setparams((2, width, 8000, 0, "NONE", ""))
        file.writeframes((samples + 128).astype("u1") if width == 1 else samples.astype(f"<i{width}"))
    assert np.array_equal(read_series({"file": "s.wav", "column": 2}), samples[:, 1] / 2.0 ** (8 * width - 1))
    Path("cut.wav").write_bytes(Path("s.wav").read_bytes()[:-24])
    with pytest.raises(orrery.ProjectError, match="cut off"):
        read_series({"file": "cut.wav", "column": 2})


def test_a_damaged_gzip_file_is_refused():
    packed = gzip.compress(LOG.to_csv().encode())
    for damaged in [packed[:-20], packed[:-8] + b"\0" * 4 + packed[-4:]]:
        Path("a.csv.gz").write_bytes(damaged)
        with pytest.raises(orrery.ProjectError, match=r"cut off|checksum"):
            read_series("a.csv.gz")


def test_hdf5_units_and_scales():
    with h5py.File("a.nc", "w") as file:
        file["site"] = np.arange(2)
        file["site"].make_scale()
        file["p"] = [[0.5, 0.25, 2.0], [0.1, 0.2, 3.0]]
        file["p"].attrs["column_units"] = np.array([b"rad", b"rad", b"km"])
    assert read_points("a.nc") == pytest.approx(
        np.array([[*np.degrees([0.5, 0.25]), 2e3], [*np.degrees([0.1, 0.2]), 3e3]])
    )


@pytest.mark.parametrize("way", ["link", "link-on-the-way", "storage", "virtual"])
def test_hdf5_reads_no_other_file(way):
    with h5py.File("private.h5", "w") as file:
        file["x"] = np.arange(20.0) ** 2 % 7
    with h5py.File("a.h5", "w") as file:
        if way.startswith("link"):
            file["x"] = h5py.ExternalLink("private.h5", "/x" if way == "link" else "/")
        elif way == "storage":
            file.create_dataset("x", (20,), "u1", external=[("private.h5", 0, 20)])
        else:
            layout = h5py.VirtualLayout((20,), "f8")
            layout[:] = h5py.VirtualSource("private.h5", "x", (20,))
            file.create_virtual_dataset("x", layout)
    with pytest.raises(orrery.ProjectError, match=r"private\.h5"):
        read_series({"file": "a.h5", "dataset": "x/x"} if way == "link-on-the-way" else "a.h5")


def test_an_unfinished_result_is_an_input_only_when_asked():
    setup = {
        "array": [{"name": "u", "data": [3, 1, 4, 1, 5, 9, 2, 6]}],
        "formula": {"u": "u + 1"},
        "steps": 9,
        "saves": 9,
    }
    assert orrery.run(model="custom-kernel", setup=setup, output="r.h5", max_time=0).attrs["status"] == "interrupted"
    source = {"file": "r.h5", "dataset": "/results/u"}
    with pytest.raises(orrery.ProjectError, match="unfinished = true"):
        read_series(source)
    assert list(read_series(source | {"unfinished": True})) == [4, 2, 5, 2, 6, 10, 3, 7]


@pytest.mark.parametrize(
    ("name", "start"), [("a.feather", b"ARROW1"), ("a.json", b"[1, 2]"), ("a.nc", b"CDF\1"), ("a.xls", b"\xd0\xcf")]
)
def test_other_formats_are_refused_by_name(name, start):
    Path(name).write_bytes(start + b"\0" * 20)
    with pytest.raises(orrery.ProjectError, match="are not supported") as raised:
        read_series(name)
    assert "encoding" not in str(raised.value)
