import doctest
import gc
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
import orrery
import pytest
from conftest import BUILD, SOURCE, shell
from workloads import COARSE

SERIES = np.cumsum(np.random.default_rng(1).normal(size=600))
WAVE = {"points": [32], "lengths": [10], "initial": "exp(-x^2)", "duration": 0.1, "dt": 0.01, "saves": 2}
ENDLESS = WAVE | {"points": [64, 64], "lengths": [9, 9], "initial": "2 + cos(2*pi*x/9)", "duration": 1e7}
FORMATS = sorted((SOURCE / "tests/formats/1").glob("*.orrery"))


def profile(series=SERIES, **options):
    return orrery.run(model="matrix-profile", setup={"series": series, "window": 20}, **options)


def wave(setup=WAVE, **options):
    return orrery.run(model="gross-pitaevskii", setup=setup, **options)


def assert_same(result, path):
    with h5py.File(path) as file:
        assert set(result) == set(file["results"])
        for name, dataset in file["results"].items():
            assert result.units[name] == dataset.attrs["units"]
            assert (result.view(name).shape, result.view(name).dtype.str) == (dataset.shape, dataset.dtype.str), name
            assert (
                name.endswith("_seconds") or result.view(name).tobytes() == np.asarray(dataset, dataset.dtype).tobytes()
            ), name


def test_the_example_in_its_docstring():
    assert doctest.testmod(orrery) == (0, 3)


@pytest.mark.parametrize("project", FORMATS, ids=lambda path: path.stem)
def test_every_model_gives_what_the_command_line_gives_and_saves_it(project):
    shell(f"orrery run '{project}' -o command.h5 --set \"compute.accept={COARSE}\"")
    result = orrery.run(project, accept=COARSE)
    assert [path.name for path in Path().iterdir()] == ["command.h5"]
    assert_same(result, "command.h5")
    assert_same(orrery.load("command.h5"), "command.h5")
    result.save("saved.h5")
    assert_same(result, "saved.h5")
    assert orrery.load("saved.h5").notes == result.notes


def test_a_profile_is_the_brute_force_one():
    windows = np.lib.stride_tricks.sliding_window_view(SERIES, 20)
    windows = (windows - windows.mean(1, keepdims=True)) / windows.std(1, keepdims=True)
    distances = np.linalg.norm(windows[:, None] - windows, axis=2)
    distances[abs(np.subtract.outer(*[np.arange(len(windows))] * 2)) <= 5] = np.inf
    np.testing.assert_allclose(profile()["profile"], distances.min(1), atol=1e-9)


def test_whatever_numpy_takes_as_an_array_is_the_same_array():
    whole = np.round(SERIES * 10)
    wanted = profile(whole)["profile"]
    strided = np.repeat(whole, 2)[::2]
    for series in list(whole), tuple(whole), strided, whole.astype(">i2"), whole.astype("f4"), whole[:, None]:
        assert np.array_equal(profile(series)["profile"], wanted)
    masked = np.ma.masked_array(whole, np.arange(600) == 300)
    assert np.flatnonzero(profile(masked)["window_state"] == 2).tolist() == list(range(281, 301))


def test_arrays_reach_keys_in_tables_and_lists_and_those_that_take_no_data():
    x = np.linspace(-5, 5, 32, endpoint=False)
    setup = WAVE | {"points": np.array([32]), "initial": np.exp(-x * x + 1j * x), "saves": np.int8(2), "norm": None}
    given = wave(setup | {"arrays": {"v": x * x}, "potential": "v"})
    typed = wave(WAVE | {"initial": "exp(-x^2 + i*x)", "potential": "x^2"})
    np.testing.assert_allclose(given["field"], typed["field"], atol=1e-13)
    doubled = orrery.run(model="custom-kernel", setup={"array": [{"name": "u", "data": x}], "formula": {"u": "2*u"}})
    assert np.array_equal(doubled["u"][0], 2 * x)


def test_a_saved_result_holds_its_inputs_under_any_name():
    result = profile()
    result.save("first.h5")
    orrery.load("first.h5").save("a b.h5")
    Path("first.h5").unlink()
    Path("again.orrery").write_text(orrery.load("a b.h5").project)
    assert np.array_equal(orrery.run("again.orrery")["profile"], result["profile"])
    shell("orrery export 'a b.h5' -o view.csv")
    with pytest.raises(orrery.ProjectError, match="already exists"):
        result.save("a b.h5")
    result.save("a b.h5", force=True)


def test_a_file_that_was_replaced_is_not_read_as_the_old_one():
    first = profile(output="r.h5")
    profile(SERIES[::-1], output="r.h5", force=True)
    with pytest.raises(orrery.ProjectError, match="replaced"):
        first["profile"]


def test_a_view_outlives_its_result_and_a_copy_is_ones_own():
    result = profile()
    view, copy = result.view("profile"), result["profile"]
    copy[:] = 0
    del result
    gc.collect()
    assert np.array_equal(view, profile()["profile"])
    assert not view.flags.writeable


def test_an_output_resumes_with_the_same_arrays_only():
    setup = WAVE | {"initial": np.ones(32), "potential": "cos(pi*x/5)", "duration": 1}
    assert wave(setup, output="r.h5", max_time=0).attrs["status"] == "interrupted"
    with pytest.raises(orrery.ProjectError, match="/inputs/setup.initial has changed"):
        wave(setup | {"initial": np.arange(32)}, output="r.h5", resume=True)
    assert np.array_equal(wave(setup, output="r.h5", resume=True)["field"], wave(setup)["field"])


def test_progress_comes_on_the_callers_thread_and_can_stop_or_raise():
    threads = set()
    stopped = wave(ENDLESS, progress=lambda state: threads.add(threading.get_ident()) or state.fraction == 0)
    assert (stopped.attrs["status"], threads) == ("interrupted", {threading.get_ident()})
    with pytest.raises(ZeroDivisionError):
        wave(ENDLESS, progress=lambda state: 1 / 0)
    for worker in set(threading.enumerate()) - {threading.current_thread()}:
        worker.join(60)
    assert threading.active_count() == 1


def test_ctrl_c_stops_a_run_and_leaves_its_checkpoint():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        wave(ENDLESS, output="r.h5", progress=lambda state: timer.ident or timer.start())
    assert orrery.load("r.h5").attrs["status"] == "interrupted"
    assert Path("r.h5.checkpoint").exists()


@pytest.mark.parametrize("backend", ["cpu", "vulkan"])
def test_runs_from_several_threads_do_not_disturb_each_other(backend):
    def energy(g):
        return wave(WAVE | {"nonlinearity": "g*abs2(psi)"}, parameters={"g": g}, backend=backend)["energy"]

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(energy, range(3, 15))), [energy(g) for g in range(3, 15)])


def test_a_pool_lasts_until_it_is_freed():
    wave(backend="vulkan")
    assert orrery.memory()["devices"][0]["pooled_bytes"] > 0
    orrery.free_pool()
    assert {(row["used_bytes"], row["pooled_bytes"]) for row in orrery.memory()["devices"]} == {(0, 0)}


def test_an_argument_overrides_the_project_which_overrides_the_defaults():
    orrery.set_defaults(precision="float32", seed=5)
    try:
        assert [wave().attrs[name] for name in ("precision", "seed")] == ["float32", 5]
        assert wave(set={"compute.seed": 6}).attrs["seed"] == 6
        assert wave(set={"compute.seed": 6}, seed=7).attrs["seed"] == 7
        Path("p.orrery").write_text(wave(seed=8).project)
        assert orrery.run("p.orrery").attrs["seed"] == 8
    finally:
        orrery.set_defaults(precision=None, seed=None)
    assert wave().attrs["precision"] == "float64"


def test_listings_are_those_of_the_command_line():
    assert orrery.models() == json.loads(shell("orrery models --json"))
    assert orrery.devices() == json.loads(shell("orrery devices --json"))
    rows = orrery.devices(selftest="coordinates", backend="vulkan", precision="float32")["selftest"]
    assert [row["passed"] for row in rows] == [True, True]
    assert orrery.__version__ == shell("orrery --version").split()[1]


def test_a_failed_run_raises_with_what_it_had():
    with pytest.raises(orrery.RunError, match="finite") as caught:
        wave(WAVE | {"potential": "1e4*i", "duration": 1})
    assert len(caught.value.result["time"]) >= 1
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    with pytest.raises(orrery.BackendError):
        wave(backend="cuda", device=99)


def test_a_refusal_has_the_command_lines_message():
    Path("p.orrery").write_text('format = 1\nmodel = "assignment"\n[setup]\ncost = [[1]]\n')
    with pytest.raises(orrery.ProjectError) as caught:
        orrery.run("p.orrery")
    said = subprocess.run([BUILD / "orrery", "run", "p.orrery"], capture_output=True, text=True).stderr
    assert said == f"orrery: {caught.value}\n"


LOOP: dict = {}
LOOP["self"] = LOOP


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: orrery.run(), "path or a `model`"),
        (lambda: orrery.run(3), "type int"),
        (lambda: orrery.run("a\0b"), "null byte"),
        (lambda: orrery.run("absent.orrery"), "cannot be read"),
        (lambda: orrery.run(model="matrix-profil"), "matrix-profile"),
        (lambda: wave(3), "must be a table"),
        (lambda: wave(LOOP), "nested too deeply"),
        (lambda: wave(WAVE | {"dt": object()}), "setup.dt: this is of type object"),
        (lambda: wave(WAVE | {"dt": np.nan}), "not finite"),
        (lambda: wave(WAVE | {"dt": "\ud800"}), "Unicode"),
        (lambda: wave(WAVE | {"points": [10**6] * 3, "lengths": [1] * 3}), "memory"),
        (lambda: wave(WAVE | {"points": [2**16], "saves": 10**7}), "`output`"),
        (lambda: wave(set={"": 1}), "not a valid key"),
        (lambda: wave(set={"parameters.h": 1}), "no such parameter"),
        (lambda: wave(thread=2), "`threads`"),
        (lambda: wave(threads=-1), "too small"),
        (lambda: wave(backend=object()), "backend: this is of type object"),
        (lambda: wave(resume=True), "`output`"),
        (lambda: wave(progress=3), "not callable"),
        (lambda: profile(np.zeros((0, 3))), "which has 0"),
        (lambda: profile(np.ones((50, 3))), "column"),
        (lambda: profile(np.ones((5, 5, 5))), "shape"),
        (lambda: profile(SERIES * 1j), "complex"),
        (lambda: profile([[1, 2], [3]]), "differ in length"),
        (lambda: profile(np.arange(50).astype("datetime64[s]")), "time stamps, and no column of numbers"),
        (lambda: orrery.load("absent.h5"), "not a readable Orrery result"),
        (lambda: orrery.set_defaults(backend="opencl"), "not one of the choices"),
        (lambda: orrery.devices(selftest="nothing"), "no problem"),
    ],
)
def test_what_is_wrong_is_refused(call, words):
    with pytest.raises(orrery.ProjectError, match=words):
        call()


def test_it_prints_nothing_and_leaves_the_signals_alone():
    script = """
import orrery
before = open("/proc/self/status").read().split("SigIgn")[1][:18]
orrery.run(model="assignment", setup={"costs": [[1]]}, output="r.h5")
try:
    orrery.load("absent.h5")
except orrery.ProjectError:
    assert before == open("/proc/self/status").read().split("SigIgn")[1][:18]
    raise SystemExit(7)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (7, b"", b"")


def test_an_error_carries_its_fix_also_to_another_process():
    setup = {"array": [{"name": "u", "data": [1, 2]}], "formula": {"u": "1e-68*u"}}
    with pytest.raises(orrery.ProjectError, match="float32") as raised:
        orrery.run(model="custom-kernel", setup=setup, set={"compute.precision": "float32"})
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.key, error.fix) == ("setup.formula.u", {"compute.precision": "float64"})
    assert orrery.run(model="custom-kernel", setup=setup, set=error.fix)["u"][0] == pytest.approx([1e-68, 2e-68], abs=0)


def test_a_stop_names_its_key_and_can_be_accepted():
    setup = {"array": [{"name": "u", "data": [4, -1]}], "formula": {"u": "sqrt(u)"}}
    with pytest.raises(orrery.RunError, match="not finite") as raised:
        orrery.run(model="custom-kernel", setup=setup)
    assert (raised.value.key, raised.value.result["u"][0, 0]) == ("setup.formula.u", 2)
    result = orrery.run(model="custom-kernel", setup=setup, accept=["range"])
    assert result.attrs["accepted"][0].startswith("range: setup.formula.u")
    assert "accepted range" in repr(result)


def test_a_warning_is_a_python_warning_at_the_callers_line():
    with pytest.warns(orrery.OrreryWarning, match="`positive` equals `negative`") as caught:
        orrery.run(model="contrast-profile", setup={"positive": SERIES, "negative": SERIES, "window": 20})
    assert caught[0].filename == __file__


def test_a_borrowed_input_is_saved_only_while_it_is_unchanged(tmp_path, monkeypatch):
    costs = np.random.default_rng(1).random((200, 200))
    direct = orrery.run(model="assignment", setup={"costs": costs}, output=tmp_path / "direct.h5")
    # Python borrows only for a run with an output, but C may do so for any.
    library = orrery._library.library
    monkeypatch.setattr(library, "orrery_project_bind", library.orrery_project_borrow)
    result = orrery.run(model="assignment", setup={"costs": costs})
    result.save(tmp_path / "whole.h5")
    assert orrery.load(tmp_path / "whole.h5").attrs["inputs"] == direct.attrs["inputs"] != []

    costs[199, 199] += 1
    direct.save(tmp_path / "copy.h5")
    assert orrery.load(tmp_path / "copy.h5").attrs["inputs"] == direct.attrs["inputs"]
    with pytest.raises(orrery.ProjectError, match="`setup.costs` has changed"):
        result.save(tmp_path / "without.h5")
    orrery._library.call(library.orrery_result_save, result._handle, b"without.h5", b'{"omit_changed_inputs": true}')
    saved = orrery.load("without.h5")
    assert (saved["total"], saved.attrs["inputs"]) == (direct["total"], [])
    assert "/inputs/setup.costs is missing" in saved.notes[-1]


@pytest.mark.parametrize("costs", [np.eye(200), np.eye(200)[::-1], np.eye(200, dtype=np.float32), np.eye(9)])
def test_an_input_may_change_before_the_result_is_saved(costs, tmp_path):
    result = orrery.run(model="assignment", setup={"costs": costs}, set={"setup.maximize": True})
    costs[:] = 0
    result.save(tmp_path / "r.h5")
    (tmp_path / "again.orrery").write_text(orrery.load(tmp_path / "r.h5").project)
    assert orrery.run(tmp_path / "again.orrery")["total"] == result["total"] == len(costs)


def test_a_result_in_a_file_needs_its_borrowed_input_no_longer(tmp_path):
    costs = np.ones((300, 300))
    alive = weakref.ref(costs)
    result = orrery.run(model="assignment", setup={"costs": costs}, output=tmp_path / "direct.h5")
    del costs
    orrery.run(model="assignment", setup={"costs": [[1]]})  # The worker has then let go of the call before.
    assert alive() is None
    result.save(tmp_path / "r.h5")
    (tmp_path / "again.orrery").write_text(orrery.load(tmp_path / "r.h5").project)
    assert orrery.run(tmp_path / "again.orrery")["total"] == 300


@pytest.mark.skipif("LD_PRELOAD" in os.environ, reason="a sanitizer holds freed memory back")
def test_a_loop_of_small_runs_on_several_threads_keeps_no_memory():
    def resident_after(calls):
        for _ in range(calls):
            orrery.run(model="assignment", setup={"costs": [[1, 2], [3, 5]]}, threads=2)
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    before = resident_after(200)
    assert resident_after(2000) - before < 2e6
