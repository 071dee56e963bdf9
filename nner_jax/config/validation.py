"""Checks nested settings once, and turns them into frozen dataclasses."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any, TypeVar

from nner_jax.config import entry_points
from nner_jax.config.entries import checked_sources
from nner_jax.config.schema import AUTO, SECTIONS, Config
from nner_jax.core.errors import InputError, brief, suggest

T = TypeVar("T")

_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}


def build(settings: Mapping[str, Any]) -> Config:
    """A config of which each key is checked alone, since overrides may yet supply others."""
    sections = {name: validate_section(name, settings.get(name, {})) for name in SECTIONS}
    return _build(Config, {**settings, **sections}, prefix="")


def validate(settings: Mapping[str, Any]) -> Config:
    config = build(settings)
    if config.keep_labels and config.init_from in ("", AUTO):
        raise InputError("config: keep_labels needs init_from, the model whose labels to keep.")
    if config.data.names and not config.data.unlabelled:
        raise InputError("config: data.names needs data.unlabelled, the plain text that it labels.")
    if config.data.folds == 1:
        raise InputError("config: data.folds is 1, but must be at least 2, or 0 for none.")
    return config


def validate_section(name: str, settings: Mapping[str, Any]) -> Any:
    """The dataclass of one section, which may be a plug-in's."""
    return _build(_section_class(name, settings), settings, prefix=f"{name}.")


def _section_class(name: str, settings: Mapping[str, Any]) -> type:
    if not isinstance(settings, Mapping):
        raise InputError(f"config: {name} is {brief(settings)}, but must be a group of keys.")
    classes = SECTIONS[name]
    if "" in classes:  # The section has no kinds.
        return classes[""]
    built_in = list(classes)
    kind = settings.get("kind", built_in[0])
    if kind in built_in:
        return classes[kind]
    known = [*built_in, *entry_points.installed(name)]
    if kind not in known:
        raise InputError(f"config: unknown {name}.kind {brief(kind)}. {suggest(str(kind), known)}")
    return entry_points.load_part(name, kind).Settings


def _build(section: type[T], settings: Mapping[str, Any], prefix: str) -> T:
    fields = {field.name: field for field in dataclasses.fields(section)}  # type: ignore[arg-type]
    for key in settings:
        if key not in fields:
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
