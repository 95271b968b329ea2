"""What all stages share: the log of results, the deadline, and running commands."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

T = TypeVar("T")
Row = dict[str, Any]
Status = Literal["passed", "failed", "skipped"]

ROOT = Path(__file__).resolve().parents[1]
PRECISIONS = ("float64", "float32")


class Finished(NamedTuple):
    """A command's outcome. Its status is None if the deadline stopped it."""

    status: int | None
    output: str
    errors: str
    seconds: float

    def json_lines(self) -> list[Row]:
        lines = self.output.splitlines()
        return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("}")]

    def json(self) -> Row:
        """The one object that it printed, or an empty one."""
        try:
            return dict(json.loads(self.output))
        except ValueError:
            return {}

    def problem(self) -> str:
        if self.status is None:
            return "stopped at the stage's deadline"
        return f"exit status {self.status}: {(self.errors or self.output).strip()[-300:]}"


@dataclass
class Trial:
    orrery: Path
    output: Path
    scratch: Path
    is_rehearsal: bool
    more_cases: list[Path]
    devices: dict[str, Row] = field(default_factory=dict)  # The device that each backend is tried on.
    rows: list[Row] = field(default_factory=list)
    stage: str = "start"
    deadline: float = float("inf")
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def precisions_of(self, backend: str) -> Sequence[str]:
        return PRECISIONS if self.devices[backend]["float64"] else ["float32"]

    def rows_of(self, stage: str, **wanted: object) -> list[Row]:
        return [row for row in self.rows if row["stage"] == stage and wanted.items() <= row.items()]

    def _append(self, name: str, text: str) -> None:
        with self._lock, (self.output / name).open("a", encoding="utf-8") as file:
            file.write(text + "\n")

    def record(self, name: str, status: Status, **facts: object) -> None:
        """Stores a result at once, so that it survives if the trial is cut off."""
        row = {"stage": self.stage, "name": name, "status": status, **facts}
        self.rows.append(row)
        self._append("results.jsonl", json.dumps(row))

    def record_problem(self, name: str, done: Finished, **facts: object) -> None:
        self.record(name, "skipped" if done.status is None else "failed", problem=done.problem(), **facts)

    def run_worker(self, module: str, tasks: Sequence[object]) -> Finished:
        """One process of that module of this package, which prints a line for each of its tasks."""
        return self.run([sys.executable, "-B", "-m", f"gpu_trial.{module}", json.dumps(tasks)])

    def record_tasks(self, module: str, tasks: Sequence[tuple[object, str, Row]]) -> None:
        """Each is the worker's task, a name and facts. If the worker crashes at one, another takes the rest."""
        while tasks:
            done = self.run_worker(module, [task for task, _, _ in tasks])
            lines = done.json_lines()
            for (_, name, facts), found in zip(tasks, lines, strict=False):
                self.record(name, "failed" if "problem" in found else "passed", **facts, **found)
            for _, name, facts in tasks[len(lines) : len(lines) + 1]:
                self.record_problem(name, done, **facts)
            tasks = tasks[len(lines) + 1 :]

    def problem_names(self, kind: Literal["selftest", "benchmark"]) -> list[str]:
        """Those of `orrery devices`."""
        report = self.run([self.orrery, "devices", "--report", "--selftest", "random", "--json"])
        if not (names := report.json().get("problems", {}).get(kind, [])):
            self.record_problem("the list of problems", report)
        return list(names)

    def run(self, command: Sequence[object], variables: Mapping[str, str] | None = None) -> Finished:
        """Runs a command until it ends or the deadline comes, and logs all that it prints."""
        words, start = [str(word) for word in command], time.monotonic()
        if self.seconds_left() <= 0:
            return Finished(None, "", "", 0)
        with subprocess.Popen(
            words,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, **(variables or {})},
            text=True,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                output, errors = process.communicate(timeout=min(self.seconds_left(), 1e6))
                status: int | None = process.returncode
            except BaseException as interruption:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                if not isinstance(interruption, subprocess.TimeoutExpired):
                    raise
                (output, errors), status = process.communicate(), None
        done = Finished(status, output, errors, time.monotonic() - start)
        self._append(f"{self.stage}.log", f"$ {shlex.join(words)}\n{output}{errors}[{status}, {done.seconds:.2f} s]")
        return done


def in_parallel(work: Callable[[T], object], items: Iterable[T]) -> None:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(work, items))
