"""A workdir belongs to one experiment, and to one run of it at a time."""

import contextlib
import dataclasses
import json
import os
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import filelock
import jax
from etils import epath

from nner_jax.config import Config, flatten, validate
from nner_jax.config.schema import SOURCES
from nner_jax.config.validation import settings_to_save
from nner_jax.config.versions import FORMAT_VERSION, Command, as_begun, check_version, completed
from nner_jax.devices import Platform, mesh_of
from nner_jax.errors import InputError
from nner_jax.files import children, is_local, remove_partial_files, write_whole

# A run may resume with other values of these: they change no result beyond rounding. The data
# keys and the models are among them because their files are compared by content.
_FREE_KEYS: tuple[str, ...] = ("data.", "init_from", "teacher", "preview", "encoder.rematerialize")
_FREE_KEYS += ("train.checkpoint_every", "train.log_every", "train.shard_parameters")
_VECTORS = "the content of encoder.vectors"
# A released `genia` had other weights, of the same shapes and words. Runs from it still resume.
_RENEWED = "921d5060791679ad", "2241accbb055e8bf"
SHARDS = "text-shards"
_OUTPUTS = ("checkpoints", "folds", "model", "results.json", "metrics.jsonl", SHARDS)


class Record(NamedTuple):
    """The content of run.json."""

    version: int
    config: Config
    corpus: Mapping[str, str]  # The fingerprints of the splits, and of the other inputs.
    command: Command = Command()


def read_record(workdir: epath.Path) -> Record | None:
    """The run that has left results here, if any."""
    path = workdir / "run.json"
    if not (workdir.is_dir() and path.exists() and _holds_results(workdir)):
        return None
    try:
        run = json.loads(path.read_bytes())
        version = check_version(run["format_version"], path)
        config, command = validate(completed(run["config"], version)), run.get("command", {})
        return Record(version, config, dict(run["corpus"]), Command(**command))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: damaged ({error}). Choose another --workdir.") from error


def resumed(workdir: epath.Path, config: Config, command: Command) -> Record:
    """The run that a command means here, still without its fingerprints."""
    if not (earlier := read_record(workdir)):
        slots = Platform.of(mesh_of(jax.devices()), config.encoder).training_slots
        return Record(FORMAT_VERSION, with_slots(config, slots), {}, command)
    config = with_slots(config, earlier.config.batch.slots)
    config = as_begun(config, command, earlier.config, earlier.version, earlier.command)
    # An older run's command is not known, and this one must not be taken for it.
    return Record(earlier.version, config, {}, earlier.command)


def with_slots(config: Config, usual: int) -> Config:
    batch = dataclasses.replace(config.batch, slots=config.batch.slots or usual)
    return dataclasses.replace(config, batch=batch)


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


def claim(workdir: epath.Path, run: Record) -> None:
    """Records the experiment in run.json, or refuses if another has left results here."""
    record = workdir / "run.json"
    if not record.exists():
        for name in _OUTPUTS:
            if (workdir / name).exists():
                raise InputError(
                    f"{workdir}: it holds a {name} but no run.json, and training would overwrite "
                    "that. Choose another --workdir."
                )
    elif earlier := read_record(workdir):
        before, now = _identity(earlier), _identity(run)
        if _VECTORS in before and _VECTORS in now:  # Their file may have moved.
            del now["encoder.vectors"]
        keys = sorted(key for key in before.keys() & now.keys() if before[key] != now[key])
        changes = [f"{key} was {before[key]!r} and is now {now[key]!r}" for key in keys]
        if changes:
            raise InputError(
                f"{workdir}: it holds a different run: {'; '.join(changes)}. "
                "Choose another --workdir, or delete this one to start again."
            )
    saved = {"format_version": run.version, "config": settings_to_save(run.config)}
    saved |= {"corpus": run.corpus, "command": run.command._asdict()}
    write_whole(record, json.dumps(saved, indent=2).encode())
    for folder in (workdir, workdir / "model", workdir / SHARDS):
        remove_partial_files(folder)


def fingerprint(run: Record) -> int:
    """Of all that hosts must agree on. Their files may lie in different places."""
    settings = settings_to_save(run.config)
    settings.update(data=[run.corpus, run.config.data.folds], init_from="", teacher="")
    if "vectors" in run.corpus:
        settings["encoder"]["vectors"] = ""
    return zlib.crc32(json.dumps([run.version, settings]).encode())


def _holds_results(workdir: epath.Path) -> bool:
    folders = [workdir / name for name in ("checkpoints", "folds", SHARDS)]
    return (workdir / "model").exists() or any(map(children, folders))


def _identity(run: Record) -> dict[str, Any]:
    settings = flatten(settings_to_save(run.config))
    fixed = {key: value for key, value in settings.items() if not key.startswith(_FREE_KEYS)}
    fixed["data.folds"] = run.config.data.folds
    for key in ("init_from", "teacher"):
        fixed[f"the model in {key}"] = run.corpus.get(key, "none").replace(*_RENEWED)
    fixed["the list in data.names"] = run.corpus.get("names", "none")
    fixed |= {_VECTORS: run.corpus["vectors"]} if "vectors" in run.corpus else {}
    return fixed | {f"the corpus in data.{split}": run.corpus.get(split) for split in SOURCES}
