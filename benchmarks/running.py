"""What the benchmarks' programs share: their set-up, their data, and the choice of parts."""

import os
import resource
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from absl import app, flags

from nner_jax.system.process import collect_garbage_seldom, keep_freed_memory

WORKDIR = flags.DEFINE_string("workdir", "runs/tables", "holds a workdir for each run")
T = TypeVar("T")


def data(name: str) -> Path:
    return Path(os.environ.get("NNER_DATA_DIR", ""), name)


def set_up_process() -> None:
    """As the command line does."""
    keep_freed_memory()
    collect_garbage_seldom()


def chosen(parts: Mapping[str, T], argv: Sequence[str]) -> dict[str, T]:
    """Those that the arguments name, or else all."""
    names = argv[1:] or list(parts)
    for name in names:
        if name not in parts:
            raise app.UsageError(f"unknown part {name}. Choose from {', '.join(parts)}.")
    return {name: parts[name] for name in names}


def run_parts(*parts: Callable[[], Iterable[str]]) -> None:
    """The `main` of a program whose parts each give lines to print."""

    def main(argv: Sequence[str]) -> None:
        set_up_process()
        for part in chosen({part.__name__: part for part in parts}, argv).values():
            for line in part():
                print(line, flush=True)

    app.run(main)


def table_row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def percent(share: float, decimals: int = 1) -> str:
    return f"{100 * share:.{decimals}f}"


def in_groups(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[first : first + size] for first in range(0, len(items), size)]


def peak_bytes(usage: resource.struct_rusage) -> int:
    return usage.ru_maxrss if sys.platform == "darwin" else 1024 * usage.ru_maxrss
