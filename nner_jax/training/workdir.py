"""A workdir belongs to one experiment, and to one run of it at a time."""

import contextlib
import dataclasses
import json
import os
from collections.abc import Mapping
from typing import Any

import filelock
from etils import epath

from nner_jax.config import Config, flatten, validate
from nner_jax.config.versions import FORMAT_VERSION, check_version, completed
from nner_jax.errors import InputError
from nner_jax.files import is_local, remove_partial_files, write_whole

# A run may resume with other values of these: they change no result beyond rounding. The data
# keys are among them because the data is compared by content.
_FREE_KEYS = (
    "data.",
    "encoder.rematerialize",
    "preview",
    "train.checkpoint_every",
    "train.log_every",
    "train.shard_parameters",
)
_OUTPUTS = ("checkpoints", "model", "results.json", "metrics.jsonl")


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


def claim(workdir: epath.Path, config: Config, corpus: Mapping[str, str]) -> None:
    """Records the experiment in run.json, or refuses if another has left results here."""
    record = workdir / "run.json"
    if not record.exists():
        for name in _OUTPUTS:
            if (workdir / name).exists():
                raise InputError(
                    f"{workdir}: it holds a {name} but no run.json, and training would overwrite "
                    "that. Choose another --workdir."
                )
    elif _holds_results(workdir):
        before, now = _read_identity(record), _identity(config, corpus)
        changes = [
            f"{key} was {before.get(key)!r} and is now {now.get(key)!r}"
            for key in sorted(before.keys() & now.keys())
            if before[key] != now[key]
        ]
        if changes:
            raise InputError(
                f"{workdir}: it holds a different run: {'; '.join(changes)}. "
                "Choose another --workdir, or delete this one to start again."
            )
    run = {"format_version": FORMAT_VERSION, "config": dataclasses.asdict(config), "corpus": corpus}
    write_whole(record, json.dumps(run, indent=2).encode())
    for folder in (workdir, workdir / "model"):
        remove_partial_files(folder)


def _holds_results(workdir: epath.Path) -> bool:
    checkpoints = workdir / "checkpoints"
    return (workdir / "model").exists() or (checkpoints.is_dir() and any(checkpoints.iterdir()))


def _identity(config: Config, corpus: Mapping[str, str]) -> dict[str, Any]:
    settings = flatten(dataclasses.asdict(config))
    fixed = {key: value for key, value in settings.items() if not key.startswith(_FREE_KEYS)}
    return fixed | {f"the corpus in data.{split}": summary for split, summary in corpus.items()}


def _read_identity(record: epath.Path) -> dict[str, Any]:
    try:
        run = json.loads(record.read_bytes())
        version = check_version(run["format_version"], record)
        return _identity(validate(completed(run["config"], version)), run["corpus"])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{record}: damaged ({error}). Choose another --workdir.") from error
