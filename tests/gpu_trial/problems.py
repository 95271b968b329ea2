"""The benchmarks as the trial runs them."""

import functools
import json
import shutil
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from targets import load_targets

from .trial import ROOT, Trial, in_parallel


@dataclass(frozen=True)
class Problem:
    name: str
    source: Path
    changes: dict[str, Any]
    target: dict[str, Any]  # As in targets.toml; empty if the answer is not known.
    settings: dict[str, Any]  # From problems.toml.

    @property
    def precision(self) -> str:
        """The one for which its target holds."""
        return str(tomllib.loads(self.source.read_text()).get("compute", {}).get("precision", "float64"))

    def project(self, trial: Trial) -> Path:
        return inputs_folder(trial) / self.source.name

    def arguments(self, trial: Trial, shortened: bool = False) -> list[str]:
        """For `orrery run` and `orrery verify`."""
        changes = self.changes | (self.settings.get("short", {}) if shortened and not trial.is_rehearsal else {})
        flags = [word for key, value in changes.items() for word in ("--set", f"{key}={json.dumps(value)}")]
        return [str(self.project(trial)), *flags]


@functools.cache
def find_problems(is_rehearsal: bool) -> list[Problem]:
    settings = tomllib.loads(Path(__file__).with_name("problems.toml").read_text())
    targets = {name: target for family in load_targets().values() for name, target in family.items()}
    sources = {path.stem: path for path in sorted((ROOT / "benchmarks").glob("*/*.orrery"))}
    problems = []
    for name in sources | settings:
        own = settings.get(name, {})
        source = sources[own.get("base", name)]
        if not is_rehearsal:
            problems.append(Problem(name, source, own.get("set", {}), targets.get(name, {}), own))
        elif "rehearsal" in own:
            problems.append(Problem(name, source, own["rehearsal"], {}, own))
    return sorted(problems, key=lambda problem: problem.source.parent.name)


def inputs_folder(trial: Trial) -> Path:
    return trial.scratch / "inputs"


def prepare_problems(trial: Trial) -> list[Problem]:
    """The problems, with their projects and data files written if that has not been done."""
    problems, folder = find_problems(trial.is_rehearsal), inputs_folder(trial)
    if folder.exists():
        return problems
    folder.mkdir()
    for problem in problems:
        shutil.copy(problem.source, folder)

    def make_inputs(script: Path) -> None:
        if script.exists() and (done := trial.run([sys.executable, script, folder])).status != 0:
            trial.record_problem(f"inputs of {script.parent.name}", done)

    in_parallel(make_inputs, {problem.source.with_name("make_inputs.py") for problem in problems})
    return problems
