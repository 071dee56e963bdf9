"""Finds the spans of a record by their shape, and tells the gold ones from the rest."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nner_jax.core.errors import brief
from nner_jax.formats.checks import Source, whole_number
from nner_jax.formats.fields import Record
from nner_jax.formats.offsets import Mention
from nner_jax.formats.records.roles import (
    DEEPEST,
    ENTITY_KEYS,
    NESTING,
    TOKEN_LABELS,
    is_offset,
    is_pair,
    is_span_like,
    parts_of,
)
from nner_jax.formats.tags import is_number, name_of

Path = tuple[str, ...]  # The keys that lead to a value.
# Keys under which spans stand that are no entities, and those that hold none that matter.
_NOT_GOLD = re.compile(
    r"(?i)(.*[_.])?(pred|preds|predict.*|suggest.*|drafts?|rejected|candidates|relations?|events?|"
    r"triggers?|clusters|coreferences|history|versions|meta|metadata)([_.].*)?"
)
_STRUCTURE = re.compile(r"(?i)tokens|words|sents|sentences|paragraphs|sections|passages|_.*")
_REFUSED = ("rejected", "discarded", "draft")


class _Stated(NamedTuple):
    """A span as a record states it, unchecked."""

    pieces: Sequence[Sequence[Any]]  # A start and an end for each of its stretches.
    labels: Sequence[Any]
    text: Any = None
    score: Any = None
    kb_id: Any = None


@dataclass
class Spans:
    """The gold spans of one record, and the keys under which anything like a span stands."""

    source: Source
    wants_predictions: bool = False
    mentions: list[Mention] = field(default_factory=list)
    sentences: list[int | None] = field(default_factory=list)  # For spans listed by sentence.
    names: list[Any] = field(default_factory=list)
    discontinuous: list[str] = field(default_factory=list)  # Their labels.
    are_lists: bool = False  # As [start, end, label], which says nothing of its convention.
    used: set[Path] = field(default_factory=set)
    unread: set[Path] = field(default_factory=set)

    def search(self, record: Record) -> None:
        self._search_object(record, (), keyed=True)

    def clear(self) -> None:
        self.mentions = []
        self.sentences = []
        self.discontinuous = []

    def quote(self, text: str) -> None:
        """Takes the spans' names for their texts, if those show that the ends are inclusive."""
        quoted = []
        for mention, name in zip(self.mentions, self.names, strict=False):
            has_offsets = type(mention.start) is type(mention.end) is int
            if has_offsets and text[mention.start : mention.end + 1] == name:
                quoted.append(mention._replace(text=name))
        if len(quoted) == len(self.mentions):
            self.mentions = quoted

    def _search_object(self, value: Record, path: Path, keyed: bool) -> None:
        """`keyed` says that only objects lie on the way here, and no list."""
        for key, inner in value.items():
            if not isinstance(inner, NESTING) or not inner:
                continue
            # Below a key of entities, a key may be a label such as "event".
            is_label = keyed and path and _is_under_entities(path) and not key.endswith("s")
            if not (_is_gold(key) or is_label or (self.wants_predictions and key == "predictions")):
                if key != "prediction" and is_span_like(inner):  # That is an annotation's origin.
                    self.unread.add((*path, key))
            elif len(path) >= DEEPEST:
                continue
            elif isinstance(inner, dict):
                self._search_object(inner, (*path, key), keyed)
            else:
                self._search_list(inner, (*path, key))

    def _search_list(self, items: list[Any], path: Path, sentence: int | None = None) -> None:
        is_structure = _is_structure(path[-1])
        for number, item in enumerate(self._chosen(items)):
            if not isinstance(item, NESTING) or not item:
                continue
            if not is_structure and self._read(item, path, sentence):
                continue
            before = len(self.mentions)
            if isinstance(item, dict):
                self._search_object(item, path, keyed=False)
            elif sentence is None and not is_structure:
                self._search_list(item, path, sentence=number)
            if len(self.mentions) > before:
                continue
            if _is_labelled_token(item, path) or is_span_like(item, 0, only_tags=is_structure):
                self.unread.add(path)

    def _chosen(self, items: list[Any]) -> list[Any]:
        """Of Label Studio's predictions the newest. Its annotations come here one at a time."""
        if not (isinstance(items[0], dict) and "result" in items[0]):
            return items
        finished = finished_annotations(items)
        if len(finished) > 1:
            self.source.note("tasks with several predictions, of which the last counts")
        return finished[-1:]

    def _read(self, item: Record | list[Any], path: Path, sentence: int | None) -> bool:
        """Takes `item` if it is a span."""
        if isinstance(item, list):
            stated = _from_list(item, path)
            self.are_lists |= stated is not None
        elif "result" in item:
            return False
        elif item.get("status") in _REFUSED or not is_accepted(item, self.source):
            self.source.note("spans whose answer is not accept, left out", item.get("label"))
            self.unread.add(path)
            return True
        else:
            stated = self._from_object(item, path)
        if stated is None:
            return False
        if not stated.labels:
            self.source.note("spans without a label, left out", stated.text)
            self.unread.add(path)
            return True
        self.used.add(path)
        if isinstance(item, dict):
            self.names += [parts_of(item).get("name")] * len(stated.labels)
        self._add(stated, sentence)
        return True

    def _add(self, stated: _Stated, sentence: int | None) -> None:
        (start, end), *more_pieces = stated.pieces
        for label in stated.labels:
            if type(label) is int or (self.source.reading.tag_names and is_number(label)):
                label = name_of(label, self.source)
            if more_pieces:
                self.discontinuous.append(str(label))
                continue
            mention = Mention(start, end, label, stated.text, stated.score, kb_id=stated.kb_id)
            self.mentions.append(mention)
            self.sentences.append(sentence)

    def _from_object(self, item: Record, path: Path) -> _Stated | None:
        parts = self._parts(item)
        pieces = self._pieces(parts)
        expected = _is_under_entities(path)
        if not pieces or not (expected or all(map(is_offset, pieces[0]))):
            if expected and len(path) == 1 and "start" in parts:
                raise self.source.error(f'expected an object with "end", and found {brief(item)}.')
            return None
        if "label" not in parts and expected and len(path) == 2 and path[1] != "result":
            parts["label"] = path[1]  # As {label: [spans]}.
        labels = parts.get("label", [])
        text = parts.get("text")
        if isinstance(text, list):
            text = text[0] if labels and len(text) == 1 else None
        is_scored = self.wants_predictions or self.source.reading.purpose == "predictions"
        return _Stated(
            pieces=pieces,
            labels=labels if isinstance(labels, list) else [labels],
            text=text,
            score=parts.get("score") if is_scored else None,
            kb_id=_joined_ids(parts.get("kb_id")),
        )

    def _parts(self, item: Record) -> Record:
        """An object's values by their roles, with those of the objects in it."""
        if isinstance(item.get("value"), dict):  # Label Studio's, whose own "type" is a control's.
            if "hypertextlabels" in item["value"]:
                raise self.source.error(
                    "its spans point into HTML by XPath, which is not read. Annotate in a Text tag."
                )
            meta = item["meta"] if isinstance(item.get("meta"), dict) else {}
            return parts_of(item["value"]) | {"score": item.get("score"), "kb_id": meta.get("text")}
        parts = parts_of(item)
        if "label" not in parts or not ("start" in parts or "extent" in parts):
            for key, inner in item.items():
                if isinstance(inner, dict) and _is_gold(key):
                    parts = parts_of(inner) | parts
        return parts

    def _pieces(self, parts: Record) -> list[Sequence[Any]]:
        """Each stretch of a span, as a start and an end."""
        extent = parts.get("extent")
        start = parts.get("start", extent)
        if "end" in parts and start is not None:
            return [(start, parts["end"])]
        if is_offset(parts.get("length")) and is_offset(start):
            start = whole_number(start, self.source)
            return [(start, start + whole_number(parts["length"], self.source))]
        if isinstance(parts.get("index"), list) and "label" in parts:
            tokens = {whole_number(token, self.source) for token in parts["index"]}
            firsts = [token for token in tokens if token - 1 not in tokens]
            return [(first, first + len(tokens)) for first in firsts]
        stretches: list[Any] = [extent]
        if isinstance(extent, list) and not is_pair(extent):
            stretches = extent
        pieces = []
        for stretch in stretches:
            if isinstance(stretch, dict):
                roles = parts_of(stretch).items()
                inner = {role: value for role, value in roles if not isinstance(value, NESTING)}
                parts.setdefault("text", inner.get("text"))
                pieces += self._pieces(inner)
            elif is_pair(stretch):
                pieces.append(stretch)
        return pieces


def finished_annotations(annotations: list[Any]) -> list[Record]:
    return [
        annotation
        for annotation in annotations
        if isinstance(annotation, dict)
        and not (annotation.get("was_cancelled") or annotation.get("skipped"))
    ]


def is_accepted(record: Record, source: Source) -> bool:
    answer = record.get("answer", "accept")
    if answer not in ("accept", "reject", "ignore"):
        raise source.error(f'"answer" is {brief(answer)}, but must be accept, reject or ignore.')
    return bool(answer == "accept")


def _from_list(item: list[Any], path: Path) -> _Stated | None:
    expected = _is_under_entities(path)
    if len(item) > 2 and is_pair(item[:2]):  # As [start, end, label].
        if isinstance(item[2], str) or (expected and len(item) == 3):
            return _Stated([item[:2]], [item[2]])
    elif len(item) == 3 and isinstance(item[0], str) and is_pair(item[1:]):
        return _Stated([item[1:]], [item[0]])
    elif is_pair(item) and expected and len(path) > 1:
        # As {label: [spans]}, or {label: {text: [spans]}}.
        return _Stated([item], [path[1]], text=path[2] if len(path) > 2 else None)
    return None


def _joined_ids(value: Any) -> str:
    """BigBio lists objects of a knowledge base and an id."""
    if isinstance(value, dict):
        return ":".join(str(value[key]) for key in ("db_name", "db_id") if value.get(key))
    if isinstance(value, list):
        return "|".join(filter(None, map(_joined_ids, value)))
    return str(value) if type(value) in (str, int) else ""


def _is_labelled_token(item: Any, path: Path) -> bool:
    if not (isinstance(item, dict) and path[-1] == "tokens"):
        return False
    return any(item.get(key) not in (None, "", "O") for key in TOKEN_LABELS)


@functools.lru_cache(1024)
def _is_structure(key: str) -> bool:
    """Whether a list's items are parts of the text."""
    return bool(_STRUCTURE.fullmatch(key))


@functools.lru_cache(1024)
def _is_under_entities(path: Path) -> bool:
    return bool(ENTITY_KEYS.fullmatch(path[0]))


@functools.lru_cache(1024)
def _is_gold(key: str) -> bool:
    return not _NOT_GOLD.fullmatch(key)
