"""Finds the spans of a record by their shape, and tells the gold ones from the rest."""

import functools
import re
from dataclasses import dataclass, field
from typing import Any

from nner_jax.errors import brief
from nner_jax.formats.checks import Source, whole_number
from nner_jax.formats.fields import Record
from nner_jax.formats.offsets import Mention
from nner_jax.formats.tags import is_number, is_typed, name_of

Path = tuple[str, ...]
_DEEPEST = 8
_NESTING = (list, dict)
_SUFFIX = "(offset|char|character|pos|position|index|idx|ix)?"
# What a key of a span may mean, without case and punctuation. The first pattern that fits wins.
_ROLES = {
    "start": [f"(char|span|offset)?(start|begin|from){_SUFFIX}", "(token|word)start|starttoken"],
    "end": [f"(char|span|offset)?(end|stop|to){_SUFFIX}", "(token|word)end|endtoken"],
    "length": ["length|len"],
    "extent": ["span|offsets?|positions?|range|locations?|points|charspan|textsegment"],
    "index": ["index"],
    "label": [
        "labels?",
        "(entity|extraction)(type|group|label|class)|labelname",
        "type|tag|category|class|kind",
        "entity|ner|name",
    ],
    "text": ["text|mention|word|surface|quote|(span|entity|extraction)text"],
    "name": ["entity(name)?|name"],  # Its text, or something else.
    "score": ["score", "confidence|probability|prob"],
    "kb_id": ["kbid|identifier|conceptid|cui|mesh|ncbigene|ncbitaxonomy|normalized|wikidata(id)?"],
}
ENTITY_KEYS = re.compile(
    r"(?i)entities|entity_mentions|mentions|ents|spans|labels?|ners?|annotations?"
)
# Keys under which spans stand that are no entities, and those that hold none that matter.
_NOT_GOLD = re.compile(
    r"(?i)(.*[_.])?(pred|preds|predict.*|suggest.*|drafts?|rejected|candidates|relations?|events?|"
    r"triggers?|clusters|coreferences|history|versions|meta|metadata)([_.].*)?"
)
_STRUCTURE = re.compile(r"(?i)tokens|words|sents|sentences|paragraphs|sections|passages|_.*")
TOKEN_LABELS = ("entityLabel", "entity_label", "entity_type", "label", "entity")
_REFUSED = ("rejected", "discarded", "draft")


@dataclass
class Spans:
    """The gold spans of one record, and the keys under which anything like a span stands."""

    source: Source
    wants_predictions: bool = False
    mentions: list[Mention] = field(default_factory=list)
    sentences: list[int | None] = field(default_factory=list)  # For spans listed by sentence.
    names: list[Any] = field(default_factory=list)
    discontinuous: int = 0
    are_lists: bool = False  # As [start, end, label], which says nothing of its convention.
    used: set[Path] = field(default_factory=set)
    unread: set[Path] = field(default_factory=set)

    def search(
        self, value: Any, path: Path = (), sentence: int | None = None, keyed: bool = True
    ) -> None:
        """`keyed` says that only objects lie on the way here, and no list."""
        if len(path) > _DEEPEST:
            return
        if isinstance(value, dict):
            for key, inner in value.items():
                if not isinstance(inner, _NESTING) or not inner:
                    continue
                # Below a key of entities, a key may be a label such as "event".
                is_label = keyed and path and _kinds(path)[1] and key[-1:] != "s"
                if _is_gold(key) or is_label or (self.wants_predictions and key == "predictions"):
                    self.search(inner, (*path, key), keyed=keyed)
                elif key != "prediction" and is_span_like(inner):  # An annotation's origin.
                    self.unread.add((*path, key))
            return
        structure, expected = _kinds(path)
        for number, item in enumerate(self._chosen(value)):
            if not isinstance(item, _NESTING) or not item:
                continue
            if not structure and self._read(item, path, expected, sentence):
                continue
            before = len(self.mentions)
            if isinstance(item, dict):
                self.search(item, path, keyed=False)
            elif sentence is None and not structure:
                self.search(item, path, number, keyed=False)
            token = item if isinstance(item, dict) and path[-1] == "tokens" else {}
            is_labelled = any(token.get(x) not in (None, "", "O") for x in TOKEN_LABELS)
            if len(self.mentions) == before and (is_labelled or is_span_like(item, 0, structure)):
                self.unread.add(path)

    def quote(self, text: str) -> None:
        """Takes the spans' names for their texts, if those show that the ends are inclusive."""
        pairs = zip(self.mentions, self.names, strict=False)
        whole = [(m, x) for m, x in pairs if type(m.start) is type(m.end) is int]
        quoted = [m._replace(text=x) for m, x in whole if text[m.start : m.end + 1] == x]
        self.mentions = quoted if len(quoted) == len(self.mentions) else self.mentions

    def _chosen(self, items: list[Any]) -> list[Any]:
        """Of Label Studio's annotations the ground truth, or else the last that was finished."""
        if not (isinstance(items[0], dict) and "result" in items[0]):
            return items
        finished = finished_annotations(items)
        if len(finished) > 1:
            kind = "tasks with several annotations, of which the ground truth or last counts"
            self.source.note(kind)
        return ([each for each in finished if each.get("ground_truth")] or finished)[-1:]

    def _read(self, item: Any, path: Path, expected: bool, sentence: int | None) -> bool:
        """Takes `item` if it is a span."""
        found: Any
        if isinstance(item, list):
            found = _from_list(item, path[1:] if expected else None)
            self.are_lists |= bool(found)
        elif "result" in item:
            return False
        elif item.get("status") in _REFUSED or (
            "answer" in item and not is_accepted(item, self.source)
        ):
            self.source.note("spans whose answer is not accept, left out", item.get("label"))
            self.unread.add(path)
            return True
        else:
            found = self._from_object(item, path, expected)
        if not found:
            return False
        pieces, labels, text, score, kb_id = found
        if not labels:
            self.source.note("spans without a label, left out", text)
            self.unread.add(path)
            return True
        self.used.add(path)
        self.names += [parts_of(item).get("name")] * len(labels) if isinstance(item, dict) else []
        if len(pieces) > 1:
            self.discontinuous += 1
            return True
        ((start, end),) = pieces
        for label in labels:
            named = type(label) is int or (self.source.reading.tag_names and is_number(label))
            label = name_of(label, self.source) if named else label
            self.mentions.append(Mention(start, end, label, text, score, kb_id=kb_id))
            self.sentences.append(sentence)
        return True

    def _from_object(self, item: Record, path: Path, expected: bool) -> Any:
        is_result = isinstance(item.get("value"), dict)  # Its own "type" is that of a control.
        parts = parts_of(item["value"] if is_result else item)
        if is_result and "hypertextlabels" in item["value"]:
            raise self.source.error(
                "its spans point into HTML by XPath, which is not read. Annotate in a Text tag."
            )
        if is_result:
            meta = item["meta"] if isinstance(item.get("meta"), dict) else {}
            parts |= {"score": item.get("score"), "kb_id": meta.get("text")}
        elif "label" not in parts or not ("start" in parts or "extent" in parts):
            for key, inner in item.items():
                if isinstance(inner, dict) and _is_gold(key):
                    parts = parts_of(inner) | parts
        pieces = self._pieces(parts)
        if not pieces or not (expected or all(map(_is_offset, pieces[0]))):
            if expected and len(path) == 1 and "start" in parts:
                raise self.source.error(f'expected an object with "end", and found {brief(item)}.')
            return None
        if "label" not in parts and expected and len(path) == 2 and path[1] != "result":
            parts["label"] = path[1]  # As {label: [spans]}.
        labels, text = parts.get("label", []), parts.get("text")
        if isinstance(text, list):
            text = text[0] if labels and len(text) == 1 else None
        is_scored = self.wants_predictions or self.source.reading.purpose == "predictions"
        score, kb_id = parts.get("score") if is_scored else None, _joined_ids(parts.get("kb_id"))
        return pieces, labels if isinstance(labels, list) else [labels], text, score, kb_id

    def _pieces(self, parts: Record) -> list[Any]:
        """Each stretch of a span, as a start and an end."""
        extent, start = parts.get("extent"), parts.get("start", parts.get("extent"))
        if "end" in parts and start is not None:
            return [(start, parts["end"])]
        if _is_offset(parts.get("length")) and _is_offset(start):
            start, length = (whole_number(x, self.source) for x in (start, parts["length"]))
            return [(start, start + length)]
        if isinstance(parts.get("index"), list) and "label" in parts:
            index = {whole_number(at, self.source) for at in parts["index"]}
            firsts = [at for at in index if at - 1 not in index]
            return [(first, first + len(index)) for first in firsts]
        if _is_pair(extent):
            return [extent]
        pieces = []
        for each in extent if isinstance(extent, list) else [extent]:
            if isinstance(each, dict):
                inner = {k: x for k, x in parts_of(each).items() if not isinstance(x, _NESTING)}
                parts.setdefault("text", inner.get("text"))
                pieces += self._pieces(inner)
            elif _is_pair(each):
                pieces.append(each)
        return pieces


def _joined_ids(value: Any) -> str:
    """BigBio lists objects of a knowledge base and an id."""
    if isinstance(value, dict):
        return ":".join(str(value[key]) for key in ("db_name", "db_id") if value.get(key))
    if isinstance(value, list):
        return "|".join(filter(None, map(_joined_ids, value)))
    return str(value) if type(value) in (str, int) else ""


def finished_annotations(annotations: list[Any]) -> list[Record]:
    objects = (each for each in annotations if isinstance(each, dict))
    return [each for each in objects if not (each.get("was_cancelled") or each.get("skipped"))]


def is_accepted(record: Record, source: Source) -> bool:
    answer = record.get("answer", "accept")
    if answer not in ("accept", "reject", "ignore"):
        raise source.error(f'"answer" is {brief(answer)}, but must be accept, reject or ignore.')
    return bool(answer == "accept")


def is_span_like(value: Any, levels: int = _DEEPEST, only_tags: bool = False) -> bool:
    """Whether `value` seems to mark entities, even in a way that cannot be read."""
    if not isinstance(value, _NESTING):
        return False
    inner = list(value.values() if isinstance(value, dict) else value)
    if any(is_typed(each) and each[0] == "B" and each[2:3].isupper() for each in inner):
        return True
    if not only_tags and (_marks_text(value) if isinstance(value, dict) else _has_offsets(value)):
        return True
    return levels > 0 and any(is_span_like(each, levels - 1) for each in inner)


def _marks_text(item: Record) -> bool:
    """Dates, seconds and users' names do not."""
    parts = parts_of(item)
    if _is_offset(parts.get("start")) and _is_offset(parts.get("end", parts.get("length"))):
        return True
    is_labelled = _roles(tuple(item)).get("label", "name") != "name"
    return is_labelled and (isinstance(parts.get("text"), str) or _is_pair(parts.get("extent")))


def _has_offsets(item: list[Any]) -> bool:
    return sum(type(each) is int for each in item) > 1 and str in map(type, item)


def _is_offset(value: Any) -> bool:
    return type(value) is int or is_number(value) or (type(value) is float and value.is_integer())


def is_span(value: Any) -> bool:
    return isinstance(value, dict) and bool(_roles(tuple(value)).keys() & {"start", "extent"})


def _from_list(item: list[Any], labelled_by: Path | None) -> Any:
    """`labelled_by` are the keys below a usual key of entities; None under any other."""
    if len(item) > 2 and _is_offset(item[0]) and _is_offset(item[1]):
        if isinstance(item[2], str) or (labelled_by is not None and len(item) == 3):
            return [item[:2]], [item[2]], None, None, None
    elif len(item) == 3 and isinstance(item[0], str) and _is_pair(item[1:]):
        return [item[1:]], [item[0]], None, None, None
    elif _is_pair(item) and labelled_by:  # As {label: [spans]} or {label: {text: [spans]}}.
        return [item], [labelled_by[0]], labelled_by[1] if labelled_by[1:] else None, None, None
    return None


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(map(_is_offset, value))


def parts_of(item: Record) -> Record:
    return {role: item[key] for role, key in _roles(tuple(item)).items()}


@functools.lru_cache(1024)
def _roles(keys: tuple[str, ...]) -> dict[str, str]:
    plain = {key: re.sub(r"[\W_]", "", key.lower()) for key in keys}
    found: dict[str, str] = {}
    for role, patterns in _ROLES.items():
        for pattern in patterns:
            for key in keys:
                is_taken = role == "name" and key == found.get("label")
                if re.fullmatch(pattern, plain[key]) and not is_taken:
                    found.setdefault(role, key)
    return found


@functools.lru_cache(1024)
def _kinds(path: Path) -> tuple[bool, bool]:
    """Whether a list's items are parts of the text, and whether it is under a key of entities."""
    return bool(_STRUCTURE.fullmatch(path[-1])), bool(ENTITY_KEYS.fullmatch(path[0]))


@functools.lru_cache(1024)
def _is_gold(key: str) -> bool:
    return not _NOT_GOLD.fullmatch(key)
