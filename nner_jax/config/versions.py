"""What the files of each format version mean where they are silent.

Model folders and workdirs are numbered together. Defaults may change, since no saved file depends
on them.
"""

import dataclasses
import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

from nner_jax.config.schema import SECTIONS, SPLITS, Config
from nner_jax.config.validation import flatten, section_class, settings_of, validate
from nner_jax.errors import InputError

log = logging.getLogger(__name__)

FORMAT_VERSION = 3

# For each version: the keys that it lacked, and its defaults that have since changed.
IMPLIED: dict[int, dict[str, Any]] = {
    1: {
        "batch.slots": 1024,
        "data.folds": 0,
        "data.id_column": "",
        "data.names": "",
        "data.text_column": "",
        "data.unlabelled": "",
        "encoder.affix_rate": 0.25,
        "encoder.capitals": 0.0,
        "encoder.context": 0,
        "encoder.extra_words": 0,
        "encoder.max_word_pieces": 32,
        "encoder.open_vocabulary": False,
        "encoder.precision": "float32",
        "encoder.spelling_dropout": 0.0,
        "head.candidate_threshold": 0.01,
        "head.cell_size": 24,
        "head.form": "factored",
        "head.gap_probability": 0.1,
        "head.head_weight": 1.0,
        "init_from": "",
        "keep_labels": False,
        "teacher": "",
        "train.layer_decay": 1.0,
        "train.patience": 5,
    },
    2: {"batch.slots": 1024, "data.names": "", "encoder.precision": "float32"},
    3: {"batch.slots": 1024, "encoder.precision": "float32"},
}
# What bundled configs now give the keys that they have changed since a version whose workdirs do
# not record their command.
RETUNED: dict[int, dict[str, tuple[Any, ...]]] = {
    1: {
        **{f"data.{split}": (f"genia_abstracts:{split}",) for split in SPLITS},
        "encoder.affix_size": (0, 64),
        "encoder.capitals": (0.03, 0.06),
        "encoder.character_window": (8,),
        "encoder.context": (128,),
        "encoder.neighbour_weight": (0.1,),
        "encoder.open_vocabulary": (True,),
        "encoder.rare_word_dropout": (0.25,),
        "encoder.spelling_dropout": (0.15,),
        "encoder.word_size": (300,),
        "head.score": ("classifier",),
        "train.average": (0.995,),
        "train.encoder_learning_rate": (0.0004,),
        "train.layer_decay": (0.9,),
        "train.weight_decay": (0.05,),
    },
}


@dataclasses.dataclass(frozen=True)
class Rules:
    """How a run goes, beyond its config. A workdir keeps the rules that it was begun under."""

    stable_split: bool = True  # Documents are held out by their text, not by a shuffle.
    combinations: bool = True  # Several labels on one span are learned.
    heads: bool = True  # Head words are part of a corpus's fingerprint.
    text: bool = True  # The model gets the `TextRules` of its data.
    doubt_dev: bool = True  # Dev chooses a threshold or a checkpoint only on clear evidence.
    pieces_from_text: bool = True  # A transformer's tokeniser sees sentences, not single words.
    hashed_dropout: bool = True  # See `layers.dropout`.
    coverage: bool = True  # A source says nothing of the labels that it lacks.
    layout: bool = True  # Training text is cut at its lines and cells, and perhaps into letters.
    abbreviations: bool = True  # The model follows them if the labels do.


RULES = {
    1: Rules(**{rule.name: False for rule in dataclasses.fields(Rules)}),
    2: Rules(coverage=False, layout=False, abbreviations=False),
    3: Rules(),
}


class Command(NamedTuple):
    """How a config was asked for."""

    bundled: str = ""  # The name of a bundled config; empty for the user's own.
    given: tuple[str, ...] = ()  # The keys that were overridden.


def check_version(version: object, place: object) -> int:
    if type(version) is not int or version not in IMPLIED:
        raise InputError(
            f"{place}: format_version is {version!r}, and this nner-jax reads 1 to "
            f"{FORMAT_VERSION}. Upgrade nner-jax."
        )
    return version


def completed(saved: Mapping[str, Any], version: int) -> dict[str, Any]:
    """Saved nested settings, with what their version implies for the keys that they lack."""
    settings = {key: dict(x) if isinstance(x, Mapping) else x for key, x in saved.items()}
    for key, value in IMPLIED[version].items():
        section, _, name = key.rpartition(".")
        if not section:
            settings.setdefault(name, value)
        elif section in settings and settings[section].get("kind") in (None, *SECTIONS[section]):
            fields = dataclasses.fields(section_class(section, settings[section]))
            if name in (field.name for field in fields):
                settings[section].setdefault(name, value)
    return settings


def as_begun(
    config: Config, command: Command, recorded: Config, version: int, earlier: Command = Command()
) -> Config:
    """`config` with a run's own defaults and tuning, so that the same command resumes it.

    A key that either command gives is never changed, so a difference there is refused later.
    """
    settings, before = settings_of(config), flatten(settings_of(recorded))
    is_same_config = bool(command.bundled) and command.bundled == earlier.bundled
    for key, new in flatten(settings).items():
        if key in (*command.given, *earlier.given) or (old := before.get(key, new)) == new:
            continue
        section, _, name = key.rpartition(".")
        default = getattr(type(getattr(config, section) if section else config), name)
        was_implied = new == default and old == IMPLIED[version].get(key)
        if is_same_config or was_implied or new in RETUNED.get(version, {}).get(key, ()):
            log.warning("The run goes on with %s=%s, as it began", key, old)
            (settings[section] if section else settings)[name] = old
    return validate(settings)
