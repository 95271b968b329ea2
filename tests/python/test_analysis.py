"""The functions of [analysis] against closed forms and NumPy."""

from pathlib import Path

import numpy as np
import orrery
import pytest
from conftest import shell
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::orrery.OrreryWarning")

PACKET = {
    "points": [512],
    "lengths": [60],
    "initial": "exp(-x^2/2 + 2*i*x)",
    "duration": 2,
    "saves": 8,
    "frame_every": 2,
}
LIGHT = {
    "pulse": {"shape": "gaussian", "wavelength": "1000 nm", "t0": "50 fs", "energy": "1 nJ"},
    "element": [{"kind": "fibre", "length": "1 m", "betas": [0], "gamma": 0, "loss": "3 dB/m", "saves": 4}],
}
T = np.linspace(0, 2, 5)


def packet(analysis, **options):
    changes = {"analysis": analysis}
    return orrery.run(model="gross-pitaevskii", setup=PACKET, parameters={"k": 2}, set=changes, **options)


@pytest.fixture(scope="module")
def spreading():
    return packet({"n": "abs2(field)"})


@pytest.mark.parametrize(
    ("formula", "wanted", "error"),
    [
        ("integral(n, x)", np.full(5, np.pi**0.5), 1e-12),
        ("integral(n, x, time)", 2 * np.pi**0.5, 1e-12),
        ("integral(1 + 0*x, x)", 60, 1e-12),
        ("integral(n, x)/norm", np.ones(5), 1e-12),
        ("sum_over(n, x)*60/512", np.full(5, np.pi**0.5), 1e-12),
        ("mean_over(time)", 1, 1e-15),
        ("mean_over(sqrt(time - 1)^2)", 0.5, 1e-15),
        ("max_over(sqrt(1 - time))", 1, 0),
        ("min_over(x)", -30, 0),
        ("max_over(n, x)", 1 / np.sqrt(1 + T**2), 3e-3),
        ("centroid(n, x)", 2 * T, 1e-10),
        ("centroid(n, x) - k*time", 0 * T, 1e-10),
        ("argmax(n, x)", 2 * T, 1e-3),
        ("argmin((x - 0.3)^2, x)", 0.3, 1e-12),
        ("argmax(time, time)", 2, 0),
        ("fwhm(n, x)", np.sqrt(4 * np.log(2) * (1 + T**2)), 2e-3),
        ("fwhm(1 + time, time)", np.nan, 0),
        ("first(centroid(n, x), time)", 0, 1e-10),
        ("last(centroid(n, x), time)", 4, 1e-10),
        ("at(centroid(n, x), time, 0.3*k)", 1.2, 1e-10),
        ("gradient(centroid(n, x)^2, time)", 8 * T, 1e-9),
        ("last(cumulative(n, x), x)", np.full(5, np.pi**0.5), 1e-12),
        ("cumulative(2*time, time)", np.linspace(0, 2, 9) ** 2, 1e-14),
        ("at(gradient(unwrap(arg(exp(7*i*x)), x), x), x, 1)", 7, 1e-10),
        ("max_over(abs(first(fft(field, x), time) - sqrt(2*pi)*exp(-(x_conjugate - 2)^2/2)))", 0, 1e-12),
        ("max_over(abs(ifft(fft(field, x), x_conjugate) - field))", 0, 1e-12),
        ("argmax(abs(ifft(field, x)), x_conjugate)", np.full(5, -2), 1e-3),
        ("argmax(abs(fft(exp(2*pi*i*time/2.5)*integral(n, x), time)), frame_time_conjugate)", 2 * np.pi / 2.5, 1e-9),
        ("integral(field, x)", np.full(5, np.sqrt(2 * np.pi) * np.exp(-2)), 1e-12),
    ],
)
def test_a_closed_form(spreading, formula, wanted, error):
    assert_allclose(spreading.evaluate(formula).ravel(), np.ravel(wanted), rtol=0, atol=error)


@pytest.mark.parametrize("shape", [(3, 50_000), (50_000, 3), (41, 37, 53)])
@pytest.mark.parametrize("output", [None, "a.h5"])
def test_blocks_make_no_difference(shape, output):
    u = np.random.default_rng(1).normal(size=shape)
    setup = {"array": [{"name": "u", "data": u}], "formula": {"u": "u"}}
    r = orrery.run(model="custom-kernel", setup=setup, output=output)
    for axis in range(u.ndim):
        for formula, wanted in {
            "sum_over(u^2, D)": (u**2).sum(axis),
            "max_over(u, D)": u.max(axis),
            "integral(u, D)": u.sum(axis) - u.take([0, -1], axis).mean(axis),
            "gradient(u, D)": np.gradient(u, axis=axis, edge_order=2),
            "at(u, D, 1.5)": u.take([1, 2], axis).mean(axis),
            "u - mean_over(u, D)": u - u.mean(axis, keepdims=True),
        }.items():
            assert_allclose(r.evaluate(formula.replace("D", str(axis + 1)))[0], wanted, atol=1e-9, err_msg=formula)


def test_entries_are_stored_with_their_axes_and_units():
    entries = {
        "left": "last(total, z)",
        "total": "integral(spectrum, frequency)",
        "share": "integral(spectrum*(wavelength < 1e-6), frequency)/total",
        "slope": "gradient(energy, z)",
        "centre": "centroid(spectrum, frequency)",
        "by_time": "integral(abs2(field), time)",
        "transform": "fft(field, time)",
    }
    r = orrery.run(model="pulse", setup=LIGHT, set={"analysis": entries}, output="a.h5")
    assert [r.units[name] for name in entries] == ["J", "J", "1", "J/m", "Hz", "W s", "√W s"]
    assert r.axes["transform"] == ["z", "", "time_conjugate"]
    assert r.units["time_conjugate"] == "1/s"
    assert_allclose(r["left"], 1e-9 * 10**-0.3)
    assert_allclose(r["by_time"], r["total"])
    in_memory = orrery.run(model="pulse", setup=LIGHT, set={"analysis": entries})
    for name in entries:
        assert_array_equal(in_memory[name], r[name])
    shell("orrery export a.h5 --dataset '2*last(abs(transform), z)' -o t.npy && orrery export a.h5 --view 19 -o v.csv")
    assert_allclose(np.load("t.npy"), 2 * abs(r["transform"][-1]))


def test_a_list_of_unknown_length():
    setup = {"points": [32, 32], "lengths": [10, 10], "potential": "(x^2 + y^2)/2", "initial": "exp(-x^2)", "norm": 1}
    entries = {"digits": "-log10(residual_history)", "best": "max_over(digits)"}
    for output in (None, "a.h5"):
        r = orrery.run(
            model="gross-pitaevskii",
            setup=setup | {"stage": [{"kind": "ground"}]},
            set={"analysis": entries},
            output=output,
        )
        assert_allclose(r["digits"], -np.log10(r["residual_history"]))
        assert r["best"] == r["digits"].max()


def test_a_sweep_can_collect_an_entry_alone():
    study = {"kind": "sweep", "axis": [{"key": "parameters.k", "values": [1, 2, 4]}], "collect": ["place"]}
    r = packet({"place": "mean_over(last(centroid(abs2(field), x), time))/k"}, study=study, output="a.h5")
    assert_allclose(r["place"], [4, 2, 1])
    assert "field" not in r
    shell("orrery export a.h5 --view 0 -o v.csv")


def test_an_entry_that_fails_loses_no_run():
    with pytest.warns(orrery.OrreryWarning, match="analysis.late could not be computed: 5 lies outside `time`"):
        r = packet(
            {"late": "at(energy, time, 5)", "lines": "at(field, time, 5)", "end": "last(time, time)"}, output="a.h5"
        )
    assert r.attrs["status"] == "complete"
    assert np.isnan(r["late"])
    assert (len(r["lines"]), r["end"]) == (0, 2)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("integral(abs2(feild), x)", "`feild`.*field"),
        ("integral(abs2(field), y)", "`y` is not an axis.*time, 1, 2, x"),
        ("intergal(norm, time)", "unknown function.*integral"),
        ("max_over(field)", "complex"),
        ("integral(norm)", "no axis.*time"),
        ("at(norm, time)", r"at\(f, AXIS, VALUE\)"),
        ("x*kx", "do not fit"),
        ("2*wrong", "depends on itself"),
    ],
)
def test_a_wrong_formula_is_refused_at_its_line(formula, message):
    text = "format = 1\nmodel = 'gross-pitaevskii'\nsetup = { points = [8], lengths = [1], initial = 1, duration = 1 }"
    Path("a.orrery").write_text(f"{text}\n[analysis]\nright = '2*wrong'\nwrong = '{formula}'\n")
    with pytest.raises(orrery.ProjectError, match=f"(?s)a.orrery:6: analysis.wrong: .*{message}"):
        orrery.run("a.orrery")


@pytest.mark.parametrize("name", ["norm", "k", "sin", "two words"])
def test_a_name_that_is_taken_is_refused(name):
    with pytest.raises(orrery.ProjectError, match="name"):
        packet({name: "1"})


def test_a_sweep_keeps_a_point_whose_entry_fails():
    study = {"kind": "sweep", "axis": [{"key": "parameters.k", "values": [1, 5, 2]}]}
    r = packet({"one": "at(time, time, k)", "line": "at(abs(field), time, k)"}, study=study, output="a.h5")
    assert_array_equal(r["one"], [1, np.nan, 2])
    assert np.isfinite(r["line"]).all(axis=(1, 2, 3)).tolist() == [True, False, True]


def test_a_resumed_run_is_analysed_whole():
    entries = {"atoms": "integral(abs2(field), x)"}
    assert packet(entries, output="a.h5", max_time=1e-9).attrs["status"] == "interrupted"
    with pytest.raises(orrery.ProjectError, match=r"analysis\.atoms"):
        packet({"atoms": "1"}, output="a.h5", resume=True)
    assert_allclose(packet(entries, output="a.h5", resume=True)["atoms"], np.pi**0.5)


def test_a_formula_is_evaluated_at_each_point_of_a_sweep(tmp_path):
    study = {"kind": "sweep", "axis": [{"key": "parameters.k", "values": [1, 2, 3]}]}
    setup = PACKET | {"initial": "exp(-x^2/2 + i*k*x)", "duration": "2/k", "saves": "2*k"}
    for options in ({}, {"output": tmp_path / "sweep.h5"}):
        r = orrery.run(model="gross-pitaevskii", setup=setup, parameters={"k": 1}, set={"study": study}, **options)
        assert_allclose(r.evaluate("k*last(time, time)"), [2, 2, 2])
        places = r.evaluate("centroid(abs2(field), x)").squeeze()
        assert_allclose(places, [[0, 2, np.nan, np.nan], [0, 1, 2, np.nan], [0, 2 / 3, 4 / 3, 2]], atol=1e-9)


def test_a_transform_skips_the_times_that_a_ground_stage_repeats():
    stages = [{"kind": "ground"}, {"duration": 40, "saves": 200}]
    setup = {"lengths": [20], "potential": "x^2/2", "initial": "exp(-x^2)", "stage": stages}
    r = orrery.run(model="gross-pitaevskii", setup=setup)
    pulse = "exp(-(time - 20)^2/2)"
    omega = r.evaluate("time_conjugate")
    assert_allclose(
        r.evaluate(f"fft({pulse}, time)"), np.sqrt(2 * np.pi) * np.exp(-(omega**2) / 2 - 20j * omega), atol=1e-9
    )
    assert_allclose(r.evaluate(f"ifft(fft({pulse}, time), time_conjugate)"), r.evaluate(pulse), atol=1e-9)
    assert r.evaluate("size(energy, time)") == 202
