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

from absl import app

from benchmarks.running import WORKDIR, chosen, peak_bytes, percent, table_row
from benchmarks.tables import TABLES, Row, Table
from nner_jax.system.atomic import write_whole
from nner_jax.system.paths import as_path

Outcome = Mapping[str, Any]  # A run's results.json, and its cost.


def train(row: Row, seed: int, workdir: Path) -> Outcome:
    """Runs the command line, which resumes, only scores a finished run, and refuses a stale one.

    The cost is known only for a run that went from start to end in one call.
    """
    record = workdir / "cost.json"
    is_new = not (workdir / "checkpoints").exists()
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
        peak = peak_bytes(usage)
        cost = {"minutes": (time.perf_counter() - started) / 60, "gigabytes": peak / 1e9}
        write_whole(as_path(record), json.dumps(cost).encode())
    results: dict[str, Any] = json.loads((workdir / "results.json").read_text())
    return results | (json.loads(record.read_text()) if record.exists() else {})


def markdown(table: Table, workdir: Path) -> Iterator[str]:
    yield table_row("Run", *table.columns)
    yield table_row("---", *("---" for _ in table.columns))
    for row in table.rows:
        outcomes = [train(row, seed, workdir / f"{row.name}-{seed}") for seed in range(row.seeds)]
        yield table_row(row.name, *(_cell(outcomes, path) for path in table.columns.values()))


def _cell(outcomes: Sequence[Outcome], path: str) -> str:
    """The mean over the seeds. An F1 lists them too."""
    values: list[Any] = list(outcomes)
    for key in path.split("."):
        values = [value[key] for value in values if value.get(key) is not None]
    if not values:
        return ""
    mean = statistics.mean(values)
    if not path.endswith(("precision", "recall", "f1")):
        return f"{mean:.3g}"
    if len(values) == 1 or not path.endswith("f1"):
        return percent(mean, 2)
    return f"{percent(mean, 2)} ({', '.join(percent(value, 2) for value in values)})"


def main(argv: Sequence[str]) -> None:
    for name, table in chosen(TABLES, argv).items():
        print(name, "", *markdown(table, Path(WORKDIR.value)), "", sep="\n", flush=True)


if __name__ == "__main__":
    app.run(main)
