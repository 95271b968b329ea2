"""The packages for other languages, and their examples in the manual. `tests/languages` adds Julia and C#."""

import re
from pathlib import Path

import pytest
from conftest import SOURCE, shell

SHOWN = dict(re.findall(r"^```(\w+)\n(.*?)^```$", (SOURCE / "docs/languages.md").read_text(), re.MULTILINE | re.DOTALL))
LAST_STATE = [40, 2, -20, -1]


def numbers_in_last_line(text):
    return [float(number) for number in re.findall(r"-?\d+\.\d*", text.splitlines()[-1])]


def test_r(prefix):
    Path("shown.R").write_text(SHOWN["r"])
    Path("library").mkdir()
    settings = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig", "R_LIBS": Path("library").resolve(), "LC_ALL": "C.UTF-8"}
    shell(f"{SHOWN['sh']}\nRscript {SOURCE}/app/api/r/tests/runs.R", **settings)
    assert numbers_in_last_line(shell("Rscript shown.R", **settings)) == pytest.approx(LAST_STATE, abs=1e-3)


def test_julia(prefix, thorough):
    if not thorough:
        pytest.skip("tests/languages runs this")
    Path("shown.jl").write_text(SHOWN["julia"])
    settings = {"ORRERY_LIBRARY": prefix / "lib/liborrery.so", "JULIA_DEPOT_PATH": f"{Path.cwd()}/depot:"}
    package = prefix / "share/orrery/julia"
    shell(f"julia --project={package} {package}/test/runtests.jl", **settings)
    assert numbers_in_last_line(shell(f"julia --project={package} shown.jl", **settings)) == pytest.approx(
        LAST_STATE, abs=1e-3
    )


def test_c_sharp(prefix, thorough):
    if not thorough:
        pytest.skip("tests/languages runs this")
    settings = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_CLI_HOME": Path.cwd(), "LD_LIBRARY_PATH": prefix / "lib"}
    Path("nuget.config").write_text("<configuration><packageSources><clear/></packageSources></configuration>")
    shell("dotnet new console --no-update-check -o example", **settings)
    Path("example/Program.cs").write_text(SHOWN["csharp"])
    assert "total = 3" in shell("cd example; dotnet run -p:AllowUnsafeBlocks=true", **settings)
