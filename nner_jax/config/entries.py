"""Checks the entries of a key that takes sources: paths, Documents, and mappings around those."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from nner_jax.config.schema import Entry, Sources
from nner_jax.document import Document
from nner_jax.errors import InputError, brief, suggest
from nner_jax.marking import COMPLETE, Marking

_RULES = {
    "path": "a path or Documents",
    "rename": 'a mapping of labels, as {"OLD": "NEW"}',
    "labels": 'a list of labels, as ["PER", "LOC"]',
    "partial": 'true, false or "inside"',
    "weight": "a number above 0, and at most 1000",
}


def checked_sources(key: str, value: Any) -> Sources:
    if isinstance(value := _parsed(key, value), str):
        return value
    several = isinstance(value, Iterable) and not isinstance(value, Mapping | bytes)
    sources = [_parsed(key, each) for each in (value if several else [value])]
    for index, source in enumerate(sources):
        if isinstance(source, Mapping) and key != "data.unlabelled":
            sources[index] = _entry(key, source)
        elif not isinstance(source, str | Document | Entry):
            raise InputError(f"config: {key} holds {brief(source)}, but takes paths and Documents.")
    return tuple(sources)


def listed(sources: Sources) -> tuple[Any, ...]:
    return (sources,) * bool(sources) if isinstance(sources, str) else sources


def source_names(sources: Sources) -> list[str]:
    names = [source for source in listed(sources) if isinstance(source, str)]
    names += [x for each in listed(sources) if type(each) is Entry for x in source_names(each.path)]
    documents = sum(isinstance(source, Document) for source in listed(sources))
    return names + [f"{documents} documents given in Python"] * bool(documents)


def sources_to_save(sources: Sources) -> Any:
    """Documents that were given in Python are only counted."""
    if isinstance(sources, str):
        return sources
    saved: list[Any] = source_names(tuple(x for x in sources if not isinstance(x, Entry)))
    for entry in (source for source in sources if isinstance(source, Entry)):
        own = {x: getattr(entry.marking, x) for x in _RULES if x != "path"}
        own = {key: x for key, x in own.items() if x != getattr(COMPLETE, key)}
        own |= {"rename": dict(own["rename"])} if "rename" in own else {}
        saved.append({"path": sources_to_save(entry.path), **own})
    return saved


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
    for name in map(str, given.keys() - _RULES.keys()):
        raise InputError(f"config: unknown key {brief(name)} in {key}. {suggest(name, _RULES)}")
    rename, labels = given.get("rename", {}), given.get("labels", ["all"])
    partial, weight = given.get("partial", False), given.get("weight", 1)
    path = checked_sources(f"{key}'s path", given.get("path") or "")
    is_sound = {
        "path": path and not any(isinstance(each, Entry) for each in path),
        "rename": isinstance(rename, Mapping) and _are_strings([*rename, *rename.values()]),
        "labels": isinstance(labels, list | tuple) and labels and _are_strings(labels),
        "partial": isinstance(partial, bool) or partial == "inside",
        "weight": type(weight) in (int, float) and 0 < weight <= 1000,
    }
    for name in (name for name in _RULES if not is_sound[name]):
        shown = f'"{name}": {brief(given.get(name))}'
        raise InputError(f"config: {key} has {shown}, but that must be {_RULES[name]}.")
    labels = tuple(dict.fromkeys(given.get("labels", ())))
    return Entry(path, Marking(tuple(rename.items()), labels, partial, float(weight)))


def _are_strings(values: Iterable[Any]) -> bool:
    return all(isinstance(value, str) for value in values)
