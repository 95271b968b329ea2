"""The arrays and tables that Python's users have, in and out."""

import json
import sys
from pathlib import Path

import numpy as np
import orrery
import pandas as pd
import pytest
import scipy.optimize
import scipy.sparse
from conftest import STAND_IN, shell
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::orrery.OrreryWarning")

PLANE = {
    "motion": {"type": "constant-velocity", "noise_density": 0.5},
    "sensor": {"type": "position", "std": [1, 1]},
    "initial": {"mean": [0, 0, 0, 0], "std": [10, 2, 10, 2]},
}

# The first stepper stands for another library, whose array the second takes.
HANDOVERS = {
    "gross-pitaevskii": """
flat = {"points": [256, 256], "lengths": [1, 1], "nonlinearity": "abs2(psi)", "dt": 0.125}
first = orrery.start(model="gross-pitaevskii", setup={**flat, "initial": 2}, backend="cuda")
second = orrery.start(model="gross-pitaevskii", setup={**flat, "initial": first.array("field")}, backend="auto")
assert abs(second.step(0.25)["norm"] - 4) < 1e-9
out = second.array("field")
""",
    "custom-kernel": """
def start(array, backend):
    setup = {"array": [{"name": "u", **array}], "formula": {"u": "u + 1"}}
    return orrery.start(model="custom-kernel", setup=setup, backend=backend)
first = start({"shape": [131072], "fill": "i0"}, "cuda")
second = start({"data": first.array("u")}, "auto")
out = second.step(3).array("u")
""",
}


def traffic_of(program):
    Path("program.py").write_text("import numpy as np, orrery\n" + program)
    shell(f"{sys.executable} program.py", STAND_IN_REPORT="report.json", **STAND_IN)
    report = json.loads(Path("report.json").read_text())
    return report["bytes_sent"] + report["bytes_fetched"]


@pytest.mark.parametrize("model", HANDOVERS)
def test_a_device_array_goes_in_and_out_without_passing_the_host(model):
    checks = 'assert out.__dlpack_device__() == (2, 0) and second.attrs["backend"] == "cuda"\n'
    before = traffic_of(HANDOVERS[model].split("second = ")[0])
    assert traffic_of(HANDOVERS[model] + checks) - before < 100_000  # The array has a megabyte.


def test_a_device_array_arrives_whole_and_other_models_fetch_it():
    checks = """
assert (second["u"].ravel() == np.arange(131072) + 3).all()
found = orrery.run(model="matrix-profile", setup={"series": out, "reference": [1, 2, 4], "window": 3}, backend="cpu")
assert (found["series"] == np.arange(131072) + 3).all()
"""
    assert traffic_of(HANDOVERS["custom-kernel"] + checks) > 4_000_000


def test_anything_with_dlpack_is_an_array():
    class Foreign:
        def __dlpack__(self, **options):
            return np.eye(3).__dlpack__(**options)

        def __dlpack_device__(self):
            return 1, 0

    assert orrery.run(model="assignment", setup={"costs": Foreign(), "maximize": True})["total"] == 3


@pytest.mark.parametrize("copy", [True, False])
def test_float32_and_strided_inputs_give_the_result_of_their_values(copy):
    x = np.cumsum(np.random.default_rng(1).normal(size=200_000)).astype(np.float32)
    for series in (x, x[::2], x.astype(">f4")):
        found, wanted = (
            orrery.run(model="matrix-profile", setup={"series": one, "reference": one[50:90], "window": 40}, copy=copy)
            for one in (series, series.astype(float))
        )
        assert_array_equal(found["profile"], wanted["profile"])


def test_a_frame_is_matched_by_its_names_and_dates():
    random = np.random.default_rng(2)
    z, seconds = random.normal(size=(20, 2)), np.cumsum(random.integers(1, 5, 20))
    dates = pd.Timestamp("2026-03-29 00:59:30", tz="UTC").tz_convert("Europe/Paris") + pd.to_timedelta(seconds, "s")
    wanted = orrery.run(model="filter", setup={**PLANE, "measurements": z, "times": seconds})
    frame = pd.DataFrame({"y": z[:, 1], "x": z[:, 0]}, dates)
    for times in (frame.index, frame.index.values, list(frame.index.to_pydatetime())):
        r = orrery.run(model="filter", setup={**PLANE, "measurements": frame, "times": times})
        assert_allclose(r["state"], wanted["state"], atol=1e-12)
    table = r.to_pandas()
    assert_array_equal(table["state_vx"], r["state"][0, :, 1])
    assert_array_equal(table.index.get_level_values(-1), dates.values)
    r.save("frame.h5")
    assert_array_equal(orrery.load("frame.h5")["state"], r["state"])


def test_dates_that_are_missing_from_a_series_are_a_gap():
    dates = pd.date_range("2026-01-01", periods=100, freq="H")
    series = pd.Series(np.random.default_rng(3).normal(size=100), dates)
    series.iloc[40:45] = np.nan
    found, wanted = (
        orrery.run(model="matrix-profile", setup={"series": one, "window": 8})
        for one in (series.dropna(), series.values)
    )
    assert_array_equal(found["profile"], wanted["profile"])


def test_a_step_refuses_labels_that_it_would_ignore():
    for named in (pd.DataFrame({"y": [1.0], "x": [2.0]}), pd.Series({"y": 1.0, "x": 2.0})):
        with pytest.raises(orrery.ProjectError, match="by position"):
            orrery.start(model="filter", setup=PLANE).step(named)
    series = pd.Series(np.sin(np.arange(30.0)), pd.date_range("2026-01-01", periods=30))
    stream = orrery.start(model="matrix-profile", setup={"window": 5})
    with pytest.raises(orrery.ProjectError, match="uneven"):
        stream.step(series.drop(series.index[7]))
    assert_array_equal(stream.step(series[:1]).step(series[1:])["series"], series)


def test_a_sparse_matrix_lists_the_allowed_pairs():
    random = np.random.default_rng(4)
    dense = np.where((random.random((30, 40)) < 0.2) | np.eye(30, 40, dtype=bool), 1 + random.random((30, 40)), 0)
    best = dense[scipy.optimize.linear_sum_assignment(np.where(dense > 0, dense, np.inf))].sum()
    for matrix in (scipy.sparse.csr_matrix(dense), scipy.sparse.coo_array(dense)):
        assert orrery.run(model="assignment", setup={"costs": matrix})["total"] == pytest.approx(best)
        assert orrery.start(model="assignment").step(matrix)["total"] == pytest.approx(best)


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0)])
def test_an_empty_matrix_has_an_empty_assignment(shape):
    r = orrery.run(model="assignment", setup={"costs": np.zeros(shape)})
    assert r["total"] == 0
    assert r["assignment"].ravel().tolist() == [-1] * shape[0]


def test_lists_of_samples_and_diagrams():
    samples = [np.array([0.0, 1]), np.array([2.0, 3, 4]), np.array([1.0])]
    r = orrery.run(model="step-functions", setup={"functions": [{"samples": samples}]})
    assert_allclose(r["distance"], [[0, 2.5, 0.5], [2.5, 0, 2], [0.5, 2, 0]])
    diagrams = [np.array([[0.0, 1], [0, 2]]), np.zeros((0, 2)), np.array([[0.0, 2]])]
    r = orrery.run(model="step-functions", setup={"functions": [{"barcodes": diagrams}]})
    assert_allclose(r["distance"], [[0, 3, 1], [3, 0, 2], [1, 2, 0]])


def test_a_result_for_xarray_and_jupyter():
    wave = {"points": [16, 8], "lengths": [2, 1], "initial": 1, "duration": 1, "saves": 2, "store": ["density"]}
    r = orrery.run(model="gross-pitaevskii", setup=wave)
    density = r.to_xarray()["density"]
    assert (density.dims[0], *density.dims[-2:]) == ("frame_row", "y", "x")
    assert_array_equal(density.x, r["x"])
    assert r.to_pandas().index.tolist() == [0, 0.5, 1]
    assert "density" in r._repr_html_()


@pytest.mark.parametrize(
    "example", sorted(path.stem for path in (Path(__file__).parents[1] / "formats/1").glob("*.h5"))
)
def test_every_kind_of_result_converts(example):
    r = orrery.load(Path(__file__).parents[1] / f"formats/1/{example}.h5")
    assert set(r.to_xarray().variables) >= set(r)
    assert len(r.to_pandas().columns) > 0


def test_an_error_names_the_argument_and_no_line():
    with pytest.raises(orrery.ProjectError, match=r"^setup\.window: "):
        orrery.run(model="matrix-profile", setup={"series": np.arange(100.0), "window": -3})
