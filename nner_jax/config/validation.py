"""Checks nested settings once, and turns them into frozen dataclasses."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any

from nner_jax.config.schema import SECTIONS, Config
from nner_jax.errors import InputError, brief, suggest

_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}


def validate(settings: Mapping[str, Any]) -> Config:
    sections = {name: validate_section(name, settings.get(name, {})) for name in SECTIONS}
    return _build(Config, {**settings, **sections}, prefix="")


def validate_section(name: str, settings: Mapping[str, Any]) -> Any:
    return _build(section_class(name, settings), settings, prefix=f"{name}.")


def section_class(name: str, settings: Mapping[str, Any]) -> type:
    if not isinstance(settings, Mapping):
        raise InputError(f"config: {name} is {brief(settings)}, but must be a group of keys.")
    kinds = SECTIONS[name]
    kind = settings.get("kind", next(iter(kinds))) if len(kinds) > 1 else ""
    if kind not in kinds:
        raise InputError(f"config: unknown {name}.kind {brief(kind)}. {suggest(str(kind), kinds)}")
    return kinds[kind]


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
