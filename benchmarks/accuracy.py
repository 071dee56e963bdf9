"""Trains the runs behind docs/results.md, and prints its tables. The same command resumes.

python -m benchmarks.accuracy [TABLE ...] [--workdir=runs/tables]
"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from absl import app, flags

from benchmarks.tables import TABLES, Row, Table
from nner_jax.files import as_path, write_whole

WORKDIR = flags.DEFINE_string("workdir", "runs/tables", "holds a workdir for each run")
Outcome = Mapping[str, Any]  # A run's results.json, and its cost.


def train(row: Row, seed: int, workdir: Path) -> Outcome:
    """Runs the command line, which resumes, only scores a finished run, and refuses a stale one.

    The cost is known only for a run that went from start to end in one call.
    """
    record, is_new = workdir / "cost.json", not (workdir / "checkpoints").exists()
    overrides = {**row.overrides, "seed": seed}
    command = [sys.executable, "-m", "nner_jax.main", f"--config={row.config}"]
    command += [f"--config.{key}={value}" for key, value in overrides.items()]
    started = time.perf_counter()
    process = subprocess.Popen([*command, f"--workdir={workdir}"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{workdir}: training failed with status {process.returncode}.")
    if is_new:
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        cost = {"minutes": (time.perf_counter() - started) / 60, "gigabytes": peak / 1e9}
        write_whole(as_path(record), json.dumps(cost).encode())
    results: dict[str, Any] = json.loads((workdir / "results.json").read_text())
    return results | (json.loads(record.read_text()) if record.exists() else {})


def markdown(table: Table, workdir: Path) -> Iterator[str]:
    lines = [["Run", *table.columns], ["---"] * (1 + len(table.columns))]
    for row in table.rows:
        outcomes = [train(row, seed, workdir / f"{row.name}-{seed}") for seed in range(row.seeds)]
        lines.append([row.name, *(_cell(outcomes, path) for path in table.columns.values())])
    return (f"| {' | '.join(line)} |" for line in lines)


def _cell(outcomes: Sequence[Outcome], path: str) -> str:
    """The mean over the seeds. An F1 lists them too."""
    values: list[Any] = list(outcomes)
    for key in path.split("."):
        values = [value.get(key) for value in values]
    values = [value for value in values if value is not None]
    if not values:
        return ""
    if not path.endswith(("precision", "recall", "f1")):
        return f"{statistics.mean(values):.3g}"
    mean, each = f"{100 * statistics.mean(values):.2f}", [f"{100 * x:.2f}" for x in values]
    return f"{mean} ({', '.join(each)})" if len(values) > 1 and path.endswith("f1") else mean


def main(argv: Sequence[str]) -> None:
    names = argv[1:] or list(TABLES)
    if unknown := [name for name in names if name not in TABLES]:
        raise app.UsageError(f"unknown table {unknown[0]}. Choose from {', '.join(TABLES)}.")
    for name in names:
        print(name, "", *markdown(TABLES[name], Path(WORKDIR.value)), "", sep="\n", flush=True)


if __name__ == "__main__":
    app.run(main)
