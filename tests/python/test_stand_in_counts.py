import json
import os
import subprocess

from conftest import BUILD


def counts_of_lanes_in_shared_memory(tmp_path, fault):
    folder = tmp_path / str(len(fault))
    folder.mkdir()
    settings = {
        "ORRERY_CUDA_LIB_DIR": str(BUILD / "tests/cuda_stand_in"),
        "ORRERY_CACHE_DIR": str(folder),
        "STAND_IN_REPORT": str(folder / "report.json"),
        "STAND_IN_COUNT": "1",
        "STAND_IN_SKIP": "*",
        "STAND_IN_FAULT": fault,
    }
    command = [BUILD / "orrery", "devices", "--selftest", "subgroups", "--backend", "cuda", "--precision", "float32"]
    subprocess.run(command, env=os.environ | settings, capture_output=True)
    kernel = max(json.loads((folder / "report.json").read_text())["kernels"], key=lambda one: one["barriers"])
    return kernel["barriers"], kernel["bank_conflicts"]


def test_the_stand_in_counts_barriers_and_bank_conflicts(tmp_path):
    # The kernel has 16 shuffles of two barriers each, and two more barriers to find the last workgroup.
    assert counts_of_lanes_in_shared_memory(tmp_path, "") == (34, 0)
    # With a stride of two words, each shuffle costs each of the two warps one more cycle.
    stride = "lane_words[LOCAL_INDEX] = first|lane_words[2u * LOCAL_INDEX] = first"
    assert counts_of_lanes_in_shared_memory(tmp_path, stride) == (34, 32)
