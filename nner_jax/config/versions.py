"""What the files of each format version mean where they are silent.

Model folders and workdirs are numbered together. Defaults may change, since no saved file depends
on them.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any

from nner_jax.config.validation import section_class
from nner_jax.errors import InputError

FORMAT_VERSION = 2

# For each version: the keys that it lacked, and its defaults that have since changed.
IMPLIED: dict[int, dict[str, Any]] = {
    1: {
        "encoder.affix_rate": 0.25,
        "encoder.max_word_pieces": 32,
        "head.candidate_threshold": 0.01,
        "head.gap_probability": 0.1,
    },
    2: {},
}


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
