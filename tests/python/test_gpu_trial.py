"""The GPU trial, rehearsed on the stand-in driver and lavapipe."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from conftest import BUILD, SOURCE

# NVIDIA's tools need a card. These run the program that they are given, and imitate the tools' output.
TOOLS = {
    "compute-sanitizer": '''shift 6; [ "$ORRERY_DEVICE_POOL" = 0 ] && "$@" || exit 1
echo "========= ERROR SUMMARY: ${SANITIZER_ERRORS:-0} errors"''',
    "ncu": """shift 17; "$@" >&2 || exit 1
echo '"ID","Metric Name","Metric Unit","Metric Value"'
echo '"0","gpu__time_duration.sum","ns","12,288"'""",
}


def trial(*arguments, **variables):
    Path("tools").mkdir(exist_ok=True)
    for name, script in TOOLS.items():
        Path("tools", name).write_text(f"#!/bin/sh\n{script}\n")
        Path("tools", name).chmod(0o755)
    environment = os.environ | {
        "PYTHON": sys.executable,
        "PATH": f"{Path('tools').resolve()}:{os.environ['PATH']}",
        "ORRERY_CUDA_LIB_DIR": str(BUILD / "tests/cuda_stand_in"),
    }
    command = [SOURCE / "tests/gpu-trial", "--time-scale", "20", *arguments]
    return subprocess.run(command, env=environment | variables, capture_output=True, text=True)


def results():
    return json.loads(Path("gpu-trial-results/summary.json").read_text())["results"]


def test_the_rehearsal_passes_every_stage_on_both_backends():
    done = trial("--rehearse")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "its times say nothing of a GPU" in done.stdout
    stages = {"card", "selftest", "cases", "benchmarks", "peers", "variants", "profile", "sanitizer"}
    assert {row["stage"] for row in results()} == stages
    for stage in ("selftest", "cases"):
        assert len({(row["backend"], row["precision"]) for row in results() if row["stage"] == stage}) == 4
    assert {"nanoseconds": 12288} in [row.get("counters") for row in results()]
    with tarfile.open("gpu-trial-results/logs.tar.gz") as logs:
        assert "logs/sanitizer.log" in logs.getnames()
    assert trial("--rehearse").returncode == 2  # It keeps the earlier results.


def test_a_planted_fault_fails_the_self_test_the_cases_and_the_comparison():
    fault = "sincos(angle, &turn.y, &turn.x);|sincos(angle * 1.001, &turn.y, &turn.x);"
    done = trial("--rehearse", "--backend", "cuda", "--only", "selftest", "--only", "cases", STAND_IN_FAULT=fault)
    assert done.returncode == 1
    failed = {(row["name"], row["precision"]) for row in results() if row["status"] == "failed"}
    names = ["elementary", "coordinates/geodetic-to-all", "uniform-2d against the CPU"]
    assert failed >= {(name, "float64") for name in names}
    assert not any(precision == "float32" for _, precision in failed)


def test_a_finding_of_the_sanitizer_fails():
    assert trial("--rehearse", "--only", "sanitizer", SANITIZER_ERRORS="1").returncode == 1


def test_without_a_gpu_it_fails():
    done = trial(VK_ICD_FILENAMES="/usr/share/vulkan/icd.d/lvp_icd.x86_64.json")
    assert done.returncode == 3
    assert done.stdout.count("is not a GPU") == 2


@pytest.mark.parametrize(
    ("arguments", "variables"),
    [
        (["--only", "sanitizer", "--backend", "vulkan"], {}),
        (["--only", "cases", "--time-scale", "1e-9"], {}),
        (["--only", "card"], {"STAND_IN_CARDS": "0"}),
    ],
)
def test_what_is_skipped_is_no_pass(arguments, variables):
    done = trial("--rehearse", *arguments, **variables)
    assert done.returncode == 4, done.stdout
    assert "INCOMPLETE" in done.stdout


def test_the_peers_agree_with_independent_checks():
    families = ["step-functions", "matrix-profile", "pulse-spatial", "gross-pitaevskii", "pulse"]
    for script in [SOURCE / "tests/benchmarks" / family / "make_inputs.py" for family in families[:2]]:
        subprocess.run([sys.executable, script, "."], check=True)
    command = [sys.executable, "-B", "-m", "gpu_peers", Path.cwd(), *families, "--cpu", "--short"]
    done = subprocess.run(command, cwd=SOURCE / "tests/benchmarks", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
