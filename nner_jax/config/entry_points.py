"""Heads and encoders of other packages. Only what is installed under an entry point is imported."""

import dataclasses
import functools
from importlib import metadata
from typing import Any

from nner_jax.core.errors import InputError

GROUPS = {"encoder": "nner_jax.encoders", "head": "nner_jax.heads"}


def installed(section: str) -> dict[str, metadata.EntryPoint]:
    """The entry points of a section, by the `kind` that they provide."""
    return {point.name: point for point in metadata.entry_points(group=GROUPS[section])}


def package_of(section: str, kind: str) -> str:
    point = installed(section)[kind]
    return point.dist.name if point.dist else point.module


@functools.cache
def load_part(section: str, kind: str) -> Any:
    """The class of another package's head or encoder."""
    point = installed(section)[kind]
    place = f"the {section} {kind} of the package {package_of(section, kind)}"
    try:
        part = point.load()
    except Exception as error:  # Another package's code can fail in any way.
        raise InputError(f"{place} does not load: {type(error).__name__}: {error}") from error
    settings: Any = getattr(part, "Settings", None)
    if not (isinstance(settings, type) and _are_sound(settings, kind)):
        raise InputError(
            f"{place} needs a frozen dataclass Settings, with the field kind = {kind!r} and a "
            "default of bool, int, float or str for each field. See docs/plugins.md."
        )
    return part


def _are_sound(settings: Any, kind: str) -> bool:
    if not dataclasses.is_dataclass(settings) or settings.__hash__ is None:
        return False
    defaults = {field.name: field.default for field in dataclasses.fields(settings)}
    plain = all(type(value) in (bool, int, float, str) for value in defaults.values())
    return plain and defaults.get("kind") == kind
