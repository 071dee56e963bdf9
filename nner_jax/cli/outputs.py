"""Writes what a command has found, and never over one of its inputs."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from nner_jax.core.errors import InputError
from nner_jax.evaluation.systems import Evaluation
from nner_jax.formats.jsonl import to_line
from nner_jax.formats.streams.inputs import find_files
from nner_jax.reports import pages
from nner_jax.scoring.mistakes import Mistake, mistake_record
from nner_jax.storage.locating import BUNDLED_MODELS
from nner_jax.system.atomic import open_output


def write_report(
    output: str,
    evaluation: Evaluation,
    facts: Mapping[str, str],
    mistakes: Sequence[tuple[int, Mistake]],
) -> None:
    """A page, the scores as JSON, or else the mistakes as JSON Lines."""
    with open_output(output) as stream:
        if output.endswith(".html"):
            stream.writelines(pages.evaluation_page(evaluation, facts, mistakes))
        elif output.endswith(".json"):
            stream.write(json.dumps(evaluation.report, indent=2, ensure_ascii=False) + "\n")
        else:
            for index, mistake in mistakes:
                gold, _ = evaluation.pairs[index]
                stream.write(to_line(mistake_record(gold, mistake)))


def protect_inputs(output: str | None, inputs: Iterable[str | None]) -> None:
    """Refuses an output that is one of the files being read, by whatever name."""
    if not output:
        return
    target = Path(output).expanduser()
    if not os.path.isfile(target):
        return
    for source in [*filter(None, inputs), os.fspath(BUNDLED_MODELS)]:
        if any(os.path.samestat(stat, target.stat()) for stat in _file_stats(source)):
            raise InputError(f"{output}: --output would replace an input. Choose another name.")


def _file_stats(source: str) -> list[os.stat_result]:
    if source == "-":
        return [os.fstat(0)]
    path = os.path.expanduser(source)
    if not os.path.exists(path):
        return []
    names = [path, *(file.name for file in find_files(path))]
    return [os.stat(name) for name in names if os.path.exists(name)]
