"""What `cmake --install` gives a user in a terminal."""

import os
import pty
import subprocess

import pytest
from conftest import shell


def completions(prefix, line):
    script = f"""
        set +eu
        source /usr/share/bash-completion/bash_completion
        source {prefix}/share/bash-completion/completions/orrery
        COMP_LINE='{line}' COMP_POINT={len(line)} COMP_WORDS=({line}{"''" if line.endswith(" ") else ""})
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _orrery 2>/dev/null
        echo "${{COMPREPLY[@]}}"
    """
    return shell(script).split()


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("orrery ve", ["verify"]),
        ("orrery run --res", ["--resume"]),
        ("orrery export --ou", ["--output"]),
        ("orrery run --backend c", ["cpu", "cuda"]),
        ("orrery new vortex-r", ["vortex-ring"]),
        ("orrery run ", ["a.orrery"]),
        ("orrery export ", ["a.h5"]),
    ],
)
def test_bash_completes(prefix, line, wanted):
    shell("touch a.orrery a.h5 a.txt")
    assert completions(prefix, line) == wanted


def test_the_man_page_has_every_command_and_flag(prefix):
    page = (prefix / "share/man/man1/orrery.1").read_text().replace("\\-", "-")
    for command in completions(prefix, "orrery "):
        section = page.split(f".SS {command}\n")[1].split("\n.S")[0]
        assert [flag for flag in completions(prefix, f"orrery {command} --") if flag not in section] == ["--help"]


def test_it_runs_from_its_prefix(prefix):
    assert str(prefix) in shell(f"ldd {prefix}/bin/orrery | grep liborrery")
    assert (prefix / "share/doc/orrery/manual/tour.md").exists()


@pytest.mark.parametrize(("no_color", "has_colour"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_declines(no_color, has_colour):
    ours, theirs = pty.openpty()
    subprocess.run(
        ["orrery", "run", "absent.orrery"], stderr=theirs, env=os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    )
    assert (b"\033[" in os.read(ours, 4096)) == has_colour
