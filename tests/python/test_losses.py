"""No command writes over an input or a foreign file, exports unfinished data unasked, or packs a private file."""

import shutil
import zipfile
from pathlib import Path

import h5py
import numpy as np
import orrery
import pytest
from commands import SWEEP, said, write, write_data, write_project


@pytest.mark.parametrize("result", ["p.h5", "p.runs/1.h5", "../elsewhere/r.h5"])
@pytest.mark.parametrize("flags", [[], ["--force"]])
def test_an_export_never_replaces_the_input(result, flags, monkeypatch):
    write_project("own/p.orrery")
    monkeypatch.chdir("own")
    Path(result).parent.mkdir(exist_ok=True)
    said("run", "p.orrery", "-o", result)
    Path("link.csv").symlink_to("log.csv")
    for value in (1, 2):  # As the run read it, and changed since.
        before = write_data("log.csv", value).read_text()
        for name in ("log.csv", "link.csv"):
            assert "also an input" in said("export", result, "-o", name, *flags, status=2)
        assert Path("log.csv").read_text() == before


def test_an_input_is_recognised_by_its_contents_under_another_name():
    said("run", write_project("far/p.orrery"), "-o", "r.h5")
    assert "also an input" in said("export", "r.h5", "-o", "far/log.csv", "--force", status=2)
    Path("out").mkdir()
    for _ in range(2):
        said("export", "r.h5", "-o", "out/log.csv")


def test_an_export_that_became_an_input_is_one():
    said("run", write_project())
    said("export", "p.h5", "-o", "x.npy", "--dataset", "x")
    said("run", write_project("q.orrery", "x.npy"), "--set", "setup.initial=1 + 0*a")
    assert "also an input" in said("export", "q.h5", "-o", "x.npy", status=2)


@pytest.mark.parametrize(
    ("output", "flags", "victim"),
    [
        ("a.csv", [], "a.csv"),
        ("a.npy", [], "a.npy"),
        ("a.pvd", [], "a-0002.vti"),
        ("a.vti", ["--frame", "all"], "a-0001.vti"),
        ("a.svg", [], "a.svg"),
        ("a.png", ["--frame", "all", "--size", "200x150"], "a-0002.png"),
    ],
)
def test_an_export_replaces_its_own_files_and_others_only_with_force(output, flags, victim):
    said("run", write_project())
    command = ["export", "p.h5", "-o", output, *flags]
    for _ in range(2):  # A foreign file, and then an export that has been edited.
        write(victim, "mine")
        before = set(Path().iterdir())
        assert victim in said(*command, status=2)
        assert (Path(victim).read_text(), set(Path().iterdir())) == ("mine", before)
        said(*command, "--force")
        said(*command)
        assert Path(victim).read_bytes() != b"mine"


def test_an_unfinished_result_is_exported_only_when_asked_and_says_so():
    said("run", write_project(), "--max-time", "0", status=130)
    for name in ("a.csv", "a.npy", "a.vti", "a.svg"):
        assert "--unfinished" in said("export", "p.h5", "-o", name, status=2)
        assert not Path(name).exists()
        assert "unfinished" in said("export", "p.h5", "-o", name, "--unfinished")
    assert Path("a.csv").read_text().startswith("# unfinished")
    assert b"<!-- unfinished" in Path("a.vti").read_bytes()
    said("run", "p.orrery", "--resume")
    assert "unfinished" not in said("export", "p.h5", "-o", "a.csv") + Path("a.csv").read_text()


def test_a_sweep_with_a_failed_point_is_unfinished():
    said(
        "run", write_project(more='[study]\nkind = "sweep"\naxis = { key = "setup.dt", values = [0.01, -1] }'), status=1
    )
    assert "has failed" in said("export", "p.h5", "-o", "a.csv", "--dataset", "norm", status=2)


def names_in(pack):
    with zipfile.ZipFile(pack) as opened:
        return sorted(name.split("/", 1)[1] for name in opened.namelist())


def test_a_pack_replaces_its_own_zip_another_only_with_force_and_never_an_input():
    write_project()
    write("thesis.zip", "mine")
    assert "--force" in said("pack", "p.orrery", "-o", "thesis.zip", status=2)
    assert Path("thesis.zip").read_text() == "mine"
    said("pack", "p.orrery", "-o", "thesis.zip", "--force")
    said("pack", "p.orrery", "-o", "thesis.zip")
    for name in ("p.orrery", "log.csv"):
        Path(f"{name}.zip").symlink_to(name)
        assert "also an input" in said("pack", "p.orrery", "-o", f"{name}.zip", "--force", status=2)


def test_a_pack_takes_no_file_that_no_run_reads():
    write("diary.txt", "private")
    write("own/notes.txt", "private")
    study = '[study]\nkind = "none"\ntarget = "../diary.txt"\naxis = { key = "setup.arrays.a", values = ["notes.txt"] }'
    said("pack", write_project("own/p.orrery", more=study), "-o", "p.zip")
    assert names_in("p.zip") == ["log.csv", "p.orrery"]


@pytest.mark.parametrize("spelt", ["../private/pay.csv", "absolute", "link.csv", "linked/pay.csv", "swept"])
def test_a_pack_asks_with_the_full_path_for_a_file_from_outside(spelt):
    private = write_data("private/pay.csv", 7).resolve()
    Path("own").mkdir()
    Path("own/link.csv").symlink_to(private)
    Path("own/linked").symlink_to(private.parent)
    if spelt == "swept":
        sweep = '[study]\nkind = "sweep"\naxis = { key = "setup.arrays.a", values = ["log.csv", "../private/pay.csv"] }'
        write_project("own/p.orrery", more=sweep)
    else:
        write_project("own/p.orrery", private if spelt == "absolute" else spelt)
    for output in ("p.zip", "pack"):
        assert str(private) in said("pack", "own/p.orrery", "-o", output, status=2)
        assert not Path(output).exists()
    assert str(private) in said("pack", "own/p.orrery", "-o", "pack", "--allow-outside")
    shutil.rmtree("private")
    said("run", "pack/p.orrery")


def test_a_pack_follows_no_link_that_poses_as_a_checkpoint():
    said("run", write_project(), "--max-time", "0", status=130)
    Path("p.h5.checkpoint").unlink()
    Path("p.h5.checkpoint").symlink_to(write("diary.txt", "private"))
    said("pack", "p.orrery", "--with", "p.h5", "-o", "p.zip")
    assert names_in("p.zip") == ["log.csv", "p.orrery", "p.runs/p.h5"]


def test_a_pack_reads_the_hdf5_files_of_a_sweep():
    sweep = '[study]\nkind = "sweep"\naxis = { key = "setup.arrays.a", values = ["log.csv", "b.h5"] }'
    write_project(more=sweep)
    assert "missing" in said("pack", "p.orrery", "-o", "p.zip", status=2)
    with h5py.File("b.h5", "w") as file:
        file["one"] = np.ones(16)
    said("pack", "p.orrery", "-o", "p.zip")
    with h5py.File("b.h5", "a") as file:
        file["two"] = np.ones(16)
    assert "dataset" in said("pack", "p.orrery", "-o", "p.zip", status=2)


@pytest.mark.parametrize("more", ["", SWEEP], ids=["run", "sweep"])
@pytest.mark.parametrize("output", ["pack.zip", "far/p"])
def test_a_packed_result_resumes_to_the_same_bits(more, output):
    data = write_data("sender/data/log.csv").resolve()
    write_project("sender/own/p.orrery", data, more)
    long = ["--set", "setup.dt=2e-5"]
    said("run", "sender/own/p.orrery", *long, "-o", "whole.h5")
    said("run", "sender/own/p.orrery", *long, "--max-time", "0", status=130)
    Path("far").mkdir()
    said("pack", "sender/own/p.orrery", "--with", "sender/own/p.h5", "-o", output, "--allow-outside")
    if output == "pack.zip":
        shutil.unpack_archive(output, "far")
    shutil.rmtree("sender")
    with h5py.File("far/p/p.runs/p.h5") as file:
        assert "sender" not in str([file["project"][()], *file.attrs.values()])
    assert "resumed" in said("run", "far/p/p.orrery", *long, "-o", "far/p/p.runs/p.h5", "--resume")
    np.testing.assert_equal(orrery.load("far/p/p.runs/p.h5")["field"], orrery.load("whole.h5")["field"])
    assert not list(Path().glob("**/*.part-*"))


def test_a_pack_takes_the_data_of_an_unfinished_run_that_the_project_has_left():
    said("run", write_project(data="old.csv"), "--max-time", "0", status=130)
    write_data("new.csv", 2)
    said("pack", write_project(data="new.csv"), "--with", "p.h5", "-o", "pack")
    assert "resumed" in said(
        "run", "pack/p.orrery", "--set", "setup.arrays.a=old.csv", "-o", "pack/p.runs/p.h5", "--resume"
    )


def test_a_resume_compares_data_by_their_contents():
    write_data("b.csv", 2)
    said("run", write_project(more='arrays.b = "b.csv"'), "--max-time", "0", status=130)
    swapped = ["--set", "setup.arrays.a=b.csv", "--set", "setup.arrays.b=log.csv"]
    assert 'setup.arrays.a was "log.csv"' in said("run", "p.orrery", "--resume", *swapped, status=2)
    Path("log.csv").rename("moved.csv")
    assert "resumed" in said("run", "p.orrery", "--resume", "--set", "setup.arrays.a=moved.csv")


def test_a_merge_replaces_no_input_and_with_update_no_other_study():
    write_project(more=SWEEP)
    for index in range(2):
        said("run", "p.orrery", "--shard", f"{index}/2")
    merge = ["merge", "p.part-0.h5", "p.part-1.h5", "-o"]
    for name in ("log.csv", "p.orrery"):
        before = Path(name).read_text()
        said(*merge, name, "--force", status=2)
        assert Path(name).read_text() == before
    for _ in range(2):
        said(*merge, "p.h5", "--update")
    said("run", "p.orrery", "--set", "setup.saves=1", "--force")
    assert "setup.saves was 1" in said(*merge, "p.h5", "--update", status=2)


def test_a_loaded_result_is_not_saved_over_its_input():
    said("run", write_project())
    with pytest.raises(orrery.ProjectError, match="also an input"):
        orrery.load("p.h5").save("log.csv", force=True)
    assert Path("log.csv").read_text().startswith("1\n")


def test_a_saved_copy_of_an_unfinished_result_resumes():
    said("run", write_project(), "--max-time", "0", status=130)
    orrery.load("p.h5").save("copy.h5")
    assert "resumed from a checkpoint" in said("run", "p.orrery", "-o", "copy.h5", "--resume")
