"""The trial's results as text."""

from collections import Counter

from .problems import find_problems
from .timings import main_backend, usual_precision
from .trial import Row, Status, Trial

MOST_PROBLEMS_SHOWN = 12


def status_of(rows: list[Row]) -> Status:
    statuses = {row["status"] for row in rows}
    return "failed" if "failed" in statuses else "passed" if statuses == {"passed"} else "skipped"


def stage_line(stage: str, rows: list[Row], seconds: float) -> str:
    counts = ", ".join(f"{count} {status}" for status, count in Counter(row["status"] for row in rows).items())
    return f"{stage:11} {status_of(rows):8} {seconds:4.0f} s  {counts}"


def card_lines(trial: Trial) -> list[str]:
    return [
        f"{row['backend']}: {row['name']} ({row['driver']}): copy {row['copy_bytes_per_second'] / 1e9:.0f} GB/s, "
        f"float64 {row['float64_flops'] / 1e12:.3g} and float32 {row['float32_flops'] / 1e12:.3g} Tflop/s, "
        f"launch {row['launch_seconds'] * 1e6:.1f} us, bus {row['upload_bytes_per_second'] / 1e9:.1f} up and "
        f"{row['download_bytes_per_second'] / 1e9:.1f} GB/s down, opening {row['opening_seconds']:.2f} s"
        for row in trial.rows_of("card", status="passed")
    ]


def benchmark_lines(trial: Trial) -> list[str]:
    def milliseconds(stage: str, **wanted: str) -> float | None:
        rows = trial.rows_of(stage, status="passed", **wanted)
        return 1e3 * rows[0]["seconds"] if rows else None

    backend, lines = main_backend(trial), []
    for problem in find_problems(trial.is_rehearsal):
        name, usual = problem.name, usual_precision(trial, backend, problem)
        warm = {
            precision: milliseconds("benchmarks", name=name, backend=backend, precision=precision, variant="")
            for precision in ("float64", "float32")
        }
        ours, peer = warm[usual], milliseconds("peers", name=name)
        cells = [
            *warm.values(),
            milliseconds("variants", name=name, backend="vulkan", variant=""),
            milliseconds("benchmarks", name=name, variant="process"),
            milliseconds("benchmarks", name=name, backend="cpu"),
            peer,
        ]
        if any(cells):
            times = "".join(f"{cell:9.1f}" if cell else f"{'-':>9}" for cell in cells)
            ratio = f"{peer / ours:7.2f}" if peer and ours and not trial.is_rehearsal else ""
            lines.append(f"{name + ('*' if usual == 'float32' else ''):19}{times}{ratio}")
    columns = "".join(f"{heading:>9}" for heading in ("float64", "float32", "vulkan", "process", "cpu", "peer"))
    note = "Whole calls. The last five columns are in float64, or if marked * in float32."
    note += " The peers were written for this comparison."
    return [f"{'ms on ' + backend:19}{columns}  ratio", *lines, note] if lines else []


def problem_lines(trial: Trial) -> list[str]:
    rows = sorted((row for row in trial.rows if row["status"] != "passed"), key=lambda row: row["status"])
    lines = []
    for row in rows[:MOST_PROBLEMS_SHOWN]:
        way = " ".join(row[key] for key in ("backend", "precision", "variant") if row.get(key))
        cause = row.get("problem") or f"error {row.get('error')}, tolerance {row.get('tolerance')}"
        lines.append(f"{row['status'].upper()} {row['stage']}: {row['name']} [{way}] {' '.join(cause.split())}"[:240])
    return lines + [f"and {len(rows) - len(lines)} more"] * (len(rows) > len(lines))


def table(trial: Trial) -> str:
    return "\n".join(card_lines(trial) + benchmark_lines(trial) + problem_lines(trial))
