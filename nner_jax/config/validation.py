"""Checks nested settings once, and turns them into frozen dataclasses."""

import dataclasses
import os
from collections.abc import Mapping
from numbers import Real
from typing import Any

from nner_jax.config import entry_points
from nner_jax.config.entries import checked_sources, sources_to_save
from nner_jax.config.schema import OVERLAPS, SECTIONS, SOURCES, Config
from nner_jax.errors import InputError, brief, suggest

_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}


def build(settings: Mapping[str, Any]) -> Config:
    """Checks each key alone, since overrides may yet supply those that it needs."""
    sections = {name: validate_section(name, settings.get(name, {})) for name in SECTIONS}
    return _build(Config, {**settings, **sections}, prefix="")


def validate(settings: Mapping[str, Any]) -> Config:
    config = build(settings)
    if config.keep_labels and not config.init_from:
        raise InputError("config: keep_labels needs init_from, the model whose labels to keep.")
    if config.data.names and not config.data.unlabelled:
        raise InputError("config: data.names needs data.unlabelled, the plain text that it labels.")
    if config.data.folds == 1:
        raise InputError("config: data.folds is 1, but must be at least 2, or 0 for none.")
    return config


def settings_of(config: Config) -> dict[str, Any]:
    """The nested settings that `validate` turns into `config`."""
    return {key: dict(vars(x)) if key in SECTIONS else x for key, x in vars(config).items()}


def settings_to_save(config: Config) -> dict[str, Any]:
    """As `settings_of`, with documents that were given in Python only counted."""
    settings = settings_of(config)
    for split in SOURCES:
        settings["data"][split] = sources_to_save(settings["data"][split])
    return settings | {"teacher": sources_to_save(config.teacher)}


def validate_section(name: str, settings: Mapping[str, Any]) -> Any:
    return _build(section_class(name, settings), settings, prefix=f"{name}.")


def section_class(name: str, settings: Mapping[str, Any]) -> type:
    if not isinstance(settings, Mapping):
        raise InputError(f"config: {name} is {brief(settings)}, but must be a group of keys.")
    kinds = SECTIONS[name]
    kind = settings.get("kind", next(iter(kinds))) if len(kinds) > 1 else ""
    if kind in list(kinds):
        return kinds[kind]
    if kind not in (known := [*kinds, *entry_points.installed(name)]):
        raise InputError(f"config: unknown {name}.kind {brief(kind)}. {suggest(str(kind), known)}")
    return entry_points.load_part(name, kind).Settings


def flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings by their dotted keys."""
    flat = {}
    for key, value in settings.items():
        name = prefix + key
        flat.update(flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value})
    return flat


def _build(section: type, settings: Mapping[str, Any], prefix: str) -> Any:
    fields = {field.name: field for field in dataclasses.fields(section)}
    for key in settings.keys() - fields.keys():
        known = [prefix + name for name in fields]
        raise InputError(f"config: unknown key {prefix}{key}. {suggest(prefix + key, known)}")
    return section(**{key: _check(prefix + key, fields[key], settings[key]) for key in settings})


def _check(key: str, field: dataclasses.Field[Any], value: Any) -> Any:
    if field.default is dataclasses.MISSING:  # A section, already checked.
        return value
    kind = type(field.default)
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if field.metadata.get("sources"):
        return checked_sources(key, value)
    if kind is float and type(value) is int:
        value = float(value)
    least, most = field.metadata.get("range", (None, None))
    if type(value) is not kind:
        rule = _TYPE_NAMES[kind]
    elif value not in field.metadata.get("choices", [value]):
        rule = "one of " + ", ".join(field.metadata["choices"])
    elif least is not None and not least <= value <= most:
        rule = f"at least {least}" if value < least else f"between {least} and {most}"
    else:
        return value
    raise InputError(f"config: {key} is {brief(value)}, but must be {rule}.")


@dataclasses.dataclass(frozen=True)
class Decoding:
    """What a user asks of one call. None leaves a choice to the model."""

    threshold: float | None = None
    overlap: str | None = None
    parse: bool = False

    def __post_init__(self) -> None:
        check_options(self.threshold, self.overlap)


def check_options(threshold: float | None, overlap: str | None) -> None:
    if threshold is not None and not (isinstance(threshold, Real) and 0 < threshold <= 1):
        raise InputError(
            f"threshold is {brief(threshold)}, but must be a number above 0 and at most 1."
        )
    if overlap is not None and overlap not in OVERLAPS:
        raise InputError(f"unknown overlap {brief(overlap)}. {suggest(str(overlap), OVERLAPS)}")
