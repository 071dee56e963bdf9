"""Checks the entries of a key that takes sources: paths, Documents, and mappings around those."""

import dataclasses
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from nner_jax.config.schema import Entry, Sources
from nner_jax.core.coverage import COMPLETE, Coverage
from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief, suggest

_RULES = {
    "path": "a path or Documents",
    "rename": 'a mapping of labels, as {"OLD": "NEW"}',
    "labels": 'a list of labels, as ["PER", "LOC"]',
    "partial": 'true, false or "inside"',
    "weight": "a number above 0, and at most 1000",
}


def checked_sources(key: str, value: Any) -> Sources:
    """The value of a key such as data.train: one path, or a tuple of entries."""
    value = _parsed(key, value)
    if isinstance(value, str):
        return value
    is_several = isinstance(value, Iterable) and not isinstance(value, Mapping | bytes)
    sources = []
    for given in value if is_several else [value]:
        source = _parsed(key, given)
        if isinstance(source, Mapping) and key != "data.unlabelled":
            source = _entry(key, source)
        if not isinstance(source, str | Document | Entry):
            raise InputError(f"config: {key} holds {brief(source)}, but takes paths and Documents.")
        sources.append(source)
    return tuple(sources)


def listed(sources: Sources) -> tuple[str | Document | Entry, ...]:
    """The entries of a key, however many it has."""
    if isinstance(sources, str):
        return (sources,) if sources else ()
    return sources


def source_names(sources: Sources) -> list[str]:
    """What messages call the entries."""
    entries = listed(sources)
    names = [entry for entry in entries if isinstance(entry, str)]
    for entry in entries:
        if isinstance(entry, Entry):
            names += source_names(entry.path)
    documents = sum(isinstance(entry, Document) for entry in entries)
    if documents:
        names.append(f"{documents} documents given in Python")
    return names


def sources_to_save(sources: Sources) -> str | list[Any]:
    """The entries as JSON holds them. Documents that were given in Python are only counted."""
    if isinstance(sources, str):
        return sources
    plain = tuple(source for source in sources if not isinstance(source, Entry))
    mappings = [entry_to_save(source) for source in sources if isinstance(source, Entry)]
    return [*source_names(plain), *mappings]


def entry_to_save(entry: Entry) -> dict[str, Any]:
    """The mapping that a user would write for it."""
    mapping: dict[str, Any] = {"path": sources_to_save(entry.path)}
    for key, value in dataclasses.asdict(entry.coverage).items():
        if value != getattr(COMPLETE, key):
            mapping[key] = dict(value) if key == "rename" else value
    return mapping


def _parsed(key: str, value: Any) -> Any:
    """The command line gives a mapping, or a list of them, as JSON."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if not (isinstance(value, str) and value.lstrip().startswith(("{", "[{", '["'))):
        return value
    try:
        return value if os.path.exists(value) else json.loads(value)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"config: {key} is {brief(value)}, which is not valid JSON ({error}). Write it in "
            """single quotes, as '{"path": "food.jsonl", "labels": ["FOOD"]}'."""
        ) from None


def _entry(key: str, given: Mapping[str, Any]) -> Entry:
    for name in map(str, given):
        if name not in _RULES:
            advice = suggest(name, _RULES)
            raise InputError(f"config: unknown key {brief(name)} in {key}. {advice}")
    path = checked_sources(f"{key}'s path", given.get("path") or "")
    rename = given.get("rename", {})
    labels = given.get("labels", ())
    partial = given.get("partial", False)
    weight = given.get("weight", 1)
    has_labels = isinstance(labels, list | tuple) and len(labels) > 0 and _are_strings(labels)
    is_sound = {
        "path": path and not any(isinstance(source, Entry) for source in path),
        "rename": isinstance(rename, Mapping) and _are_strings([*rename, *rename.values()]),
        "labels": has_labels or "labels" not in given,
        "partial": isinstance(partial, bool) or partial == "inside",
        "weight": type(weight) in (int, float) and 0 < weight <= 1000,
    }
    for name, rule in _RULES.items():
        if not is_sound[name]:
            shown = f'"{name}": {brief(given.get(name))}'
            raise InputError(f"config: {key} has {shown}, but that must be {rule}.")
    coverage = Coverage(
        rename=tuple(rename.items()),
        labels=tuple(dict.fromkeys(labels)),
        partial=partial,
        weight=float(weight),
    )
    return Entry(path, coverage)


def _are_strings(values: Iterable[Any]) -> bool:
    return all(isinstance(value, str) for value in values)
