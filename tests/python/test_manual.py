"""Runs what the manual shows, page by page and in its order."""

import re
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import orrery
import pytest
from conftest import BUILD, SOURCE, shell

DOCS = SOURCE / "docs"
PAGES = sorted(path.name for path in DOCS.glob("*.md"))

# Slurm itself is tried in cluster_test.cpp.
SLURM = """
srun() {
    for ((task = 0; task < $2; ++task)); do
        SLURM_PROCID=$task SLURM_NTASKS=$2 SLURM_STEP_NUM_TASKS=$2 "${@:3}" --force
    done
}
"""


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)


def example(name, without=None):
    text = (SOURCE / f"resources/examples/{name}.orrery").read_text()
    return text.split(without)[0] if without else text


def write_table(name, header, *columns, **options):
    np.savetxt(name, np.column_stack(columns), delimiter=",", header=header, comments="", **options)


def for_data_files(part):
    values = np.arange(4.0)
    write_table("disorder.csv", "", values)
    write_table("scan.csv", "x,signal", values, values)
    write_table("scan.txt", "x,y", values, values, encoding="utf-16")
    write_workbook("log.xlsx", "March", [[k, k, k] for k in range(4)])
    wave = {"points": [4], "lengths": [1], "initial": 1, "duration": 1, "dt": 1, "saves": 1, "store": ["density"]}
    orrery.run(model="gross-pitaevskii", setup=wave).save("run.h5")
    arrays = (f"[[setup.array]]\nname = '{line[0]}'\ndata{line[1:]}\n" for line in part.splitlines())
    return "format = 1\nmodel = 'custom-kernel'\n[setup]\nformula = { b = 'b + c' }\n" + "".join(arrays)


def write_workbook(name, sheet, rows):
    cells = "".join("<row>" + "".join(f"<c><v>{value}</v></c>" for value in row) + "</row>" for row in rows)
    parts = {
        "workbook.xml": f'<workbook xmlns:r="r"><sheets><sheet name="{sheet}" r:id="1"/></sheets></workbook>',
        "_rels/workbook.xml.rels": '<Relationships><Relationship Id="1" Target="sheet.xml"/></Relationships>',
        "sheet.xml": f"<worksheet><sheetData>{cells}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(name, "w") as book:
        for part, text in parts.items():
            book.writestr("xl/" + part, text)


def for_a_study(part):
    if "sweep" in part:
        return example("tunnelling-sweep", without="[study]") + part
    light = "{ shape = 'gaussian', wavelength = '800 nm', fwhm = '20 fs', energy = '1 nJ' }"
    project = f"format = 1\nmodel = 'pulse'\n[setup]\npulse = {light}\nelement = {{ kind = 'filter' }}\n"
    nanometres = np.linspace(720, 880, 81)
    write_table("spectrometer.csv", "", nanometres, 3 + 900 * np.exp(-(((nanometres - 800) / 35) ** 2)))
    return project + part


def for_source(part):
    head = "format = 1\nmodel = 'custom-kernel'\nparameters.D = 0.1\ncompute.backend = 'vulkan'\n[setup]\n"
    return head + "array = { name = 'u', shape = [64], fill = 'i0' }\n" + part


# The text that completes a fragment of a project.
CONTEXTS = {
    "accuracy.md": lambda part: example("soliton-collision") + part,
    "data.md": for_data_files,
    "studies.md": for_a_study,
    "custom-kernel.md": for_source,
    "views.md": lambda part: example("vortex-lattice") + part,
}


def run_project(page, text):
    for data in (SOURCE / "resources/examples").glob("*.csv"):
        shutil.copy(data, ".")
    scans = np.arange(20.0)
    write_table("plots.csv", "time,range,azimuth", scans, 5000 + 40 * scans, 30 + 0 * scans)
    Path("shown.orrery").write_text(text if text.startswith("format") else CONTEXTS[page](text))
    shell("orrery run shown.orrery --force --allow-kernel-source")
    if page == "views.md":
        shell("orrery export shown.h5 --view 1 -o cut.csv")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page) and page not in ("install.md", "adding-a-model.md", "languages.md")]
)
def test_what_a_page_shows_works(page, prefix):
    Path("bin").mkdir()
    Path("bin/sbatch").write_text("#!/bin/sh\necho 7\n")
    Path("bin/sbatch").chmod(0o755)
    installed = {
        "CMAKE_PREFIX_PATH": prefix,
        "PKG_CONFIG_PATH": prefix / "lib/pkgconfig",
        "LD_LIBRARY_PATH": prefix / "lib",
    }
    session = {}
    for language, text in blocks(page):
        if language == "toml":
            run_project(page, text)
        elif language == "python":
            exec(text, session)
        elif language == "sh":
            said = shell(f"PATH=$PWD/bin:{prefix}/bin:$PATH\n{SLURM}{text}", **installed)
            assert "/example" not in text or "total = 3" in said
        elif language != "matlab":
            Path({"c": "example.c", "cmake": "CMakeLists.txt"}[language]).write_text(text)
    orrery.set_defaults(backend=None, threads=None, max_gpus=None)


def test_the_new_model_takes_one_folder_and_one_line():
    shown = dict(blocks("adding-a-model.md"))
    Path("pendulum.cpp").write_text(shown["cpp"])
    Path("pendulum.orrery").write_text(shown["toml"])
    registry = (SOURCE / "models/registry.cpp").read_text()
    Path("registry.cpp").write_text(registry.replace("    MODEL(gp)", "    MODEL(pendulum) \\\n    MODEL(gp)"))
    # The program's own registry takes the place of the library's.
    shell(
        f"c++ -std=c++20 -I{SOURCE} pendulum.cpp registry.cpp {SOURCE}/app/main.cpp -o orrery -rdynamic"
        f" -L{BUILD} -Wl,-rpath,{BUILD} -lorrery -lfmt"
    )
    said = shell("PATH=$PWD:$PATH\n" + shown["sh"])
    assert float(re.search(r"^angle +(\S+) +\S+$", said, re.MULTILINE)[1]) < 1e-9
    time, small = np.loadtxt("swing.csv", delimiter=",", skiprows=1, usecols=(0, 1)).T
    omega = np.sqrt(9.81 / 0.5 - 0.01)
    exact = 0.01 * np.exp(-0.1 * time) * (np.cos(omega * time) + 0.1 / omega * np.sin(omega * time))
    np.testing.assert_allclose(small, exact, atol=4e-5)
    assert orrery.load("lengths.h5").shapes["angle"] == (2, 100, 3)


def test_the_trial_of_the_installations_has_the_commands_that_are_shown():
    trial = (SOURCE / "packaging/try-install").read_text()
    for _, text in blocks("install.md"):
        assert [line for line in text.splitlines() if line not in trial] == []


def test_the_tables_are_those_of_the_declarations():
    shell(f"{sys.executable} {DOCS}/make-tables --check {BUILD}/orrery")
    for model in orrery.models()["models"]:
        pages = "".join(path.read_text() for path in DOCS.glob(model["name"] + "*.md"))
        assert f"# ({model['name']} results)" in pages
        if model["name"] == "tracker":
            pages += (DOCS / "filter.md").read_text()
        named = set(re.findall(r"\w+", " ".join(re.findall("`([^`\n]+)`", pages))))
        assert [key["name"] for key in model["keys"] if key["name"].split(".")[-1] not in named] == []


def test_every_page_is_in_the_contents_and_every_link_leads_somewhere():
    assert {*re.findall(r"\]\((.+?)\)", (DOCS / "README.md").read_text()), "README.md"} == set(PAGES)
    for page in [*DOCS.glob("*.md"), SOURCE / "README.md"]:
        prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in slugs, (page.name, file, anchor)
