"""The files of a workdir, and its record of the run that it belongs to."""

import contextlib
import dataclasses
import json
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import filelock
from etils import epath

from nner_jax.config import Config, validate
from nner_jax.config.loading import Command
from nner_jax.config.settings import settings_to_save
from nner_jax.core.errors import InputError
from nner_jax.storage.migrations import FORMAT_VERSION, check_version, current_record
from nner_jax.storage.rules import Rules
from nner_jax.system.atomic import remove_partial_files, write_whole
from nner_jax.system.paths import children, is_local

RECORD = "run.json"
MODEL = "model"
RESULTS = "results.json"
METRICS = "metrics.jsonl"
CHECKPOINTS = "checkpoints"
FOLDS = "folds"
SHARDS = "text-shards"
MODEL_COPIES = "input-models"
HASHES = "hashes.safetensors"
_OUTPUTS = (HASHES, CHECKPOINTS, FOLDS, MODEL, RESULTS, METRICS, SHARDS, MODEL_COPIES)


class RunRecord(NamedTuple):
    """The content of run.json."""

    config: Config
    command: Command = Command()
    rules: Rules = Rules()
    corpus: Mapping[str, str] = {}  # The fingerprints of the splits, and of the other data.
    models: Mapping[str, Sequence[str]] = {}  # Those of the models in init_from and in teacher.


def read_record(workdir: epath.Path) -> RunRecord | None:
    """The run that has left results here, if any."""
    path = workdir / RECORD
    if not (workdir.is_dir() and path.exists() and _holds_results(workdir)):
        return None
    try:
        saved = json.loads(path.read_bytes())
        saved = current_record(saved, check_version(saved["format_version"], path))
        return RunRecord(
            config=validate(saved["config"]),
            command=Command(**saved["command"]),
            rules=Rules(**saved["rules"]),
            corpus=dict(saved["corpus"]),
            models=dict(saved["models"]),
        )
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: damaged ({error}). Choose another --workdir.") from error


def write_record(workdir: epath.Path, run: RunRecord) -> None:
    """Makes the workdir this run's, and clears what a killed run left half written."""
    if not (workdir / RECORD).exists():
        for name in _OUTPUTS:
            if (workdir / name).exists():
                raise InputError(
                    f"{workdir}: it holds a {name} but no {RECORD}, and training would overwrite "
                    "that. Choose another --workdir."
                )
    saved = {
        "format_version": FORMAT_VERSION,
        "config": settings_to_save(run.config),
        "command": run.command._asdict(),
        "rules": dataclasses.asdict(run.rules),
        "corpus": run.corpus,
        "models": run.models,
    }
    write_whole(workdir / RECORD, json.dumps(saved, indent=2).encode())
    for folder in (workdir, workdir / MODEL, workdir / SHARDS, workdir / MODEL_COPIES):
        remove_partial_files(folder)


def lock(workdir: epath.Path, until: contextlib.ExitStack) -> None:
    """Keeps other runs out of a local workdir. The system frees the lock if this process dies."""
    if workdir.exists() and not workdir.is_dir():
        raise InputError(f"{workdir}: this is a file, and --workdir must be a folder.")
    workdir.mkdir(parents=True, exist_ok=True)
    if is_local(workdir):
        try:
            until.enter_context(filelock.FileLock(os.fspath(workdir / ".lock"), timeout=0))
        except filelock.Timeout:
            raise InputError(
                f"{workdir}: another run is using it. Wait for that, or choose another --workdir."
            ) from None


def _holds_results(workdir: epath.Path) -> bool:
    folders = [workdir / name for name in (CHECKPOINTS, FOLDS, SHARDS)]
    return (workdir / MODEL).exists() or any(map(children, folders))
