import os
import subprocess
import tempfile
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2]
BUILD = Path(os.environ.get("ORRERY_BUILD", SOURCE / "build"))
STAND_IN = {"ORRERY_CUDA_LIB_DIR": str(BUILD / "tests/cuda_stand_in")}

CACHE = tempfile.TemporaryDirectory()
os.environ["ORRERY_CACHE_DIR"] = CACHE.name
os.environ["PATH"] = f"{BUILD}:{os.environ['PATH']}"


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="try every failing call and write, and kill 1000 times")


@pytest.fixture
def thorough(request):
    return request.config.getoption("--thorough")


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where the build is installed."""
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True, capture_output=True)
    return folder


def shell(commands, **variables):
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", commands], capture_output=True, text=True, env=os.environ | variables
    )
    assert done.returncode == 0, f"{commands}\n{done.stdout}{done.stderr}"
    return done.stdout
