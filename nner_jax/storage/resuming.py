"""Tells whether a command means the run that a workdir holds, and with which config it goes on."""

import dataclasses
import json
import logging
import re
import zlib

from etils import epath

from nner_jax.config import Config, flatten, validate
from nner_jax.config.loading import Command
from nner_jax.config.schema import AUTO, SOURCES, SPLITS
from nner_jax.config.settings import set_dotted, settings_of, settings_to_save
from nner_jax.core.errors import InputError
from nner_jax.corpora import is_corpus_name
from nner_jax.storage.workdir import RESULTS, RunRecord, read_record

log = logging.getLogger(__name__)

# These say where inputs lie and how they are read. The inputs are compared by their content.
_INPUT_KEYS = ("data.", "init_from", "teacher")
# A run may resume with other values of these, since they change no result beyond rounding.
_FREE_KEYS = (
    "preview",
    "encoder.rematerialize",
    "train.checkpoint_every",
    "train.log_every",
    "train.shard_parameters",
)
_VECTORS = "the content of encoder.vectors"


def resumed(earlier: RunRecord, config: Config, command: Command) -> RunRecord:
    """The run that a command asks for in the workdir of `earlier`, still without fingerprints.

    Defaults and bundled configs change between releases, and the same command must still resume.
    So a run keeps what it recorded. A key that either command gives is never changed here, and
    `check_same_run` refuses a difference in it.
    """
    settings = settings_of(config)
    settings["batch"]["slots"] = config.batch.slots or earlier.config.batch.slots
    if config.init_from == AUTO:
        settings["init_from"] = earlier.config.init_from
    recorded = flatten(settings_of(earlier.config))
    if _may_have_been_retuned(earlier, config, command):
        given = {*command.given, *earlier.command.given}
        for key, new in flatten(settings).items():
            old = recorded[key]
            if old != new and key not in given and _is_tuning(key, old, new, earlier):
                log.warning("The run goes on with %s=%s, as it began", key, old)
                set_dotted(settings, key, old)
    return RunRecord(validate(settings), earlier.command, earlier.rules)


def check_same_run(workdir: epath.Path, run: RunRecord) -> None:
    """Refuses if another run has left results in the workdir."""
    earlier = read_record(workdir)
    if not earlier:
        return
    before = _identity(earlier)
    now = _identity(run)
    if _VECTORS in before and _VECTORS in now:  # Their file may have moved.
        del now["encoder.vectors"]
    if not (earlier.rules.same_release or (workdir / RESULTS).exists()):
        _excuse_other_readings(before, now, earlier, run)
    changes = [
        f"{key} was {before[key]!r} and is now {now[key]!r}"
        for key in sorted(before.keys() & now.keys())
        if before[key] != now[key]
    ]
    if changes:
        raise InputError(
            f"{workdir}: it holds a different run: {'; '.join(changes)}. "
            "Choose another --workdir, or delete this one to start again."
        )


def checksum(run: RunRecord) -> int:
    """A hash of all that hosts must agree on. Their files may lie in different places."""
    settings = settings_to_save(run.config)
    settings.update(data=run.config.data.folds, init_from="", teacher="")
    if "vectors" in run.corpus:
        settings["encoder"]["vectors"] = ""
    agreed = [settings, dataclasses.asdict(run.rules), run.corpus, run.models]
    return zlib.crc32(json.dumps(agreed).encode())


def _may_have_been_retuned(earlier: RunRecord, config: Config, command: Command) -> bool:
    """Whether the config can differ from the recorded one though the user changed nothing."""
    kinds = config.encoder.kind, config.head.kind
    if kinds != (earlier.config.encoder.kind, earlier.config.head.kind):
        return False
    if earlier.command.bundled:
        return command.bundled == earlier.command.bundled
    return not earlier.rules.same_release


def _is_tuning(key: str, old: object, new: object, earlier: RunRecord) -> bool:
    """Whether a release may have changed a key so. Where inputs lie is the user's to say."""
    if key in _FREE_KEYS or (key == "encoder.vectors" and "vectors" in earlier.corpus):
        return False
    if earlier.command.bundled or not key.startswith(_INPUT_KEYS):
        return True
    # One corpus in two forms, as "genia:train" and "genia_abstracts:train".
    are_corpora = all(isinstance(name, str) and is_corpus_name(name) for name in (old, new))
    return are_corpora and re.split("[_:]", str(old))[0] == re.split("[_:]", str(new))[0]


def _identity(run: RunRecord) -> dict[str, object]:
    """What makes it this run, by the names that messages use."""
    identity: dict[str, object] = {"data.folds": run.config.data.folds}
    for key, value in flatten(settings_to_save(run.config)).items():
        if not key.startswith(_INPUT_KEYS + _FREE_KEYS):
            identity[key] = value
    for key, fingerprints in run.models.items():
        identity[f"the model in {key}"] = " ".join(fingerprints) or "none"
    for key in SOURCES:
        identity[f"the corpus in data.{key}"] = run.corpus.get(key)
    identity["the predictions in teacher"] = run.corpus.get("predictions", "none")
    identity["the labels in teacher"] = run.corpus.get("teacher_labels", "none")
    identity["the list in data.names"] = run.corpus.get("names", "none")
    if "vectors" in run.corpus:
        identity[_VECTORS] = run.corpus["vectors"]
    return identity


def _excuse_other_readings(
    before: dict[str, object], now: dict[str, object], earlier: RunRecord, run: RunRecord
) -> None:
    """An earlier release may have read the same files otherwise, and its run must still go on."""
    if settings_to_save(earlier.config)["data"] != settings_to_save(run.config)["data"]:
        return
    for split in SPLITS:
        key = f"the corpus in data.{split}"
        documents = {str(identity[key]).split()[0] for identity in (before, now)}
        if before[key] != now[key] and len(documents) == 1:
            log.warning("%s was read as %s, and is now %s", key, before[key], now[key])
            del now[key]
