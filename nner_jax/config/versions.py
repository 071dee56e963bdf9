"""What the files of each format version mean where they are silent.

Model folders and workdirs are numbered together. Defaults may change, since no saved file depends
on them.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any

from nner_jax.config.schema import SPLITS, Config
from nner_jax.config.validation import section_class, settings_of, validate
from nner_jax.errors import InputError

FORMAT_VERSION = 2

# For each version: the keys that it lacked, and its defaults that have since changed.
IMPLIED: dict[int, dict[str, Any]] = {
    1: {
        "data.folds": 0,
        "data.id_column": "",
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
    2: {},
}
# For each version: what bundled configs now give the keys that they have changed since.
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
    2: {},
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


RULES = {1: Rules(**{rule.name: False for rule in dataclasses.fields(Rules)}), 2: Rules()}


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
        elif section in settings:
            fields = dataclasses.fields(section_class(section, settings[section]))
            if name in (field.name for field in fields):
                settings[section].setdefault(name, value)
    return settings


def as_begun(config: Config, recorded: Config, version: int) -> Config:
    """`config` with an old run's defaults and tuning, so that the same command resumes it."""
    settings = settings_of(config)
    for key in IMPLIED[version] | RETUNED[version]:
        section, _, name = key.rpartition(".")
        now, then = (getattr(each, section) if section else each for each in (config, recorded))
        if not (hasattr(now, name) and hasattr(then, name)):
            continue
        new, old = getattr(now, name), getattr(then, name)
        was_implied = new == getattr(type(now), name) and old == IMPLIED[version].get(key)
        if was_implied or new in RETUNED[version].get(key, ()):
            (settings[section] if section else settings)[name] = old
    return validate(settings)
