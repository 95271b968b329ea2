"""What other programs and the user do to a result while its run writes it."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
import orrery
import pytest
from commands import SWEEP, said, write, write_project

LONG = ["--set", "setup.dt=1e-6"]
ENDLESS = ["--set", "setup.duration=1e9"]


@contextmanager
def held_up(project, *flags, **variables):
    """A run that is suspended soon after it has created its result."""
    result = Path(project).with_suffix(".h5")
    command = ["orrery", "run", project, *flags]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=os.environ | variables
    ) as run:
        try:
            while not result.exists() or list(result.parent.glob("*.part-*")):
                assert run.poll() is None, run.communicate()[0]
                time.sleep(0.002)
            time.sleep(0.05)
            run.send_signal(signal.SIGSTOP)
            yield run
        finally:
            run.kill()


def let_go(run, status, stop=False):
    if stop:
        run.terminate()
    run.send_signal(signal.SIGCONT)
    words = run.communicate(timeout=300)[0]
    assert run.returncode == status, words
    return words


@pytest.mark.parametrize("variables", [{}, {"HDF5_USE_FILE_LOCKING": "TRUE"}])
def test_plain_h5py_opens_a_running_result_and_a_second_run_is_refused(variables):
    with held_up(write_project(), *ENDLESS, **variables) as run:
        with h5py.File("p.h5") as file:
            assert file.attrs["status"] == "interrupted"
        Path("link.h5").symlink_to("p.h5")
        for name in ("p.h5", "link.h5"):
            assert "another run" in said("run", "p.orrery", "-o", name, "--force", status=2, **variables)
        assert "a run is still writing" in said("pack", "p.orrery", "--with", "p.h5", "-o", "p.zip", status=2)
        with pytest.raises(orrery.ProjectError, match="a run is still writing"):
            orrery.load("p.h5").save("copy.h5")
        let_go(run, 130, stop=True)
    assert not Path("p.h5.lock").exists()


@pytest.mark.parametrize("variables", [{}, {"HDF5_USE_FILE_LOCKING": "TRUE"}])
def test_a_file_that_a_notebook_has_open_is_not_another_run(variables):
    said("run", write_project(), "--max-time", "0", status=130)
    with h5py.File("p.h5"):
        assert "resumed" in said("run", "p.orrery", "--resume", **variables)
        said("run", "p.orrery", "--force", **variables)


def test_the_lock_of_a_killed_run_stops_nobody():
    with held_up(write_project(), *ENDLESS):
        assert Path("p.h5.lock").exists()
    said("run", "p.orrery", "--force")
    assert sorted(path.name for path in Path().glob("p.h5*")) == ["p.h5"]


@pytest.mark.parametrize("more", ["", SWEEP], ids=["run", "sweep"])
@pytest.mark.parametrize("action", ["rm p.h5", "rm p.h5*", "mv p.h5 aside.h5"])
def test_a_result_removed_during_its_run_is_written_again(action, more):
    long = ["--set", "setup.dt=4e-6"] if more else LONG
    said("run", write_project(more=more), *long, "-o", "whole.h5")
    with held_up("p.orrery", *long) as run:
        subprocess.run(["bash", "-c", action], check=True)
        assert "written anew" in let_go(run, 0)
    assert orrery.load("p.h5").attrs["status"] == "complete"
    np.testing.assert_equal(orrery.load("p.h5")["field"], orrery.load("whole.h5")["field"])


def test_a_result_that_was_written_again_resumes():
    with held_up(write_project(), *ENDLESS) as run:
        Path("p.h5").unlink()
        let_go(run, 130, stop=True)
    assert "resumed from a checkpoint" in said("run", "p.orrery", *ENDLESS, "--resume", "--max-time", "0", status=130)


def test_a_run_leaves_alone_what_has_taken_the_place_of_its_result():
    with held_up(write_project(), *ENDLESS) as run:
        subprocess.run(["bash", "-c", "rm p.h5*"], check=True)
        said("run", "p.orrery", "--max-time", "0", status=130)
        before = [Path(name).read_bytes() for name in ("p.h5", "p.h5.checkpoint")]
        assert "taken its place" in let_go(run, 1, stop=True)
    assert [Path(name).read_bytes() for name in ("p.h5", "p.h5.checkpoint")] == before


def test_a_run_follows_its_folder():
    with held_up(write_project("old/p.orrery"), *ENDLESS) as run:
        Path("old").rename("new")
        write("old/p.h5", "another's")
        assert "another run" in said("run", "new/p.orrery", "--force", status=2)
        assert str(Path("new/p.h5").resolve()) in let_go(run, 130, stop=True)
    assert [path.name for path in Path("old").iterdir()] == ["p.h5"]
    assert "resumed" in said("run", "new/p.orrery", *ENDLESS, "--resume", "--max-time", "0", status=130)


def test_a_run_whose_folder_is_deleted_fails():
    with held_up(write_project("old/p.orrery"), *LONG) as run:
        shutil.rmtree("old")
        words = let_go(run, 1)
    assert "folder has been deleted" in words
    assert "is kept" not in words
    assert not Path("old").exists()
