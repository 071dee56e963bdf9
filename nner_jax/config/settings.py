"""A config as nested dictionaries, which is how files and overrides hold it."""

from collections.abc import Mapping
from typing import Any

from nner_jax.config.entries import sources_to_save
from nner_jax.config.schema import SECTIONS, SOURCES, Config

Settings = dict[str, Any]


def settings_of(config: Config) -> Settings:
    """The nested settings that `validate` turns into `config`."""
    settings = dict(vars(config))
    for section in SECTIONS:
        settings[section] = dict(vars(settings[section]))
    return settings


def settings_to_save(config: Config) -> Settings:
    """As `settings_of`, with documents that were given in Python only counted."""
    settings = settings_of(config)
    for key in SOURCES:
        settings["data"][key] = sources_to_save(settings["data"][key])
    settings["teacher"] = sources_to_save(config.teacher)
    return settings


def flatten(settings: Mapping[str, Any], prefix: str = "") -> Settings:
    """Nested settings by their dotted keys."""
    flat = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat.update(flatten(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat


def set_dotted(settings: Settings, key: str, value: object) -> None:
    section, _, name = key.rpartition(".")
    if section:
        settings[section][name] = value
    else:
        settings[name] = value
