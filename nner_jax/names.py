"""Finds the names of a list in text, word by word. It needs no JAX."""

import functools
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from nner_jax.abbreviations import with_abbreviations
from nner_jax.batching import split_documents
from nner_jax.document import Document, Entity, Span, reading_order
from nner_jax.errors import InputError, brief
from nner_jax.files import PathLike, as_path
from nner_jax.formats import Reading
from nner_jax.formats.name_lists import Listed, read_names
from nner_jax.nesting import longest_first
from nner_jax.text import TextRules, split_words
from nner_jax.text.rules import fold
from nner_jax.text.tokeniser import is_inside_word

SHORT = 5  # Characters. A name so short with a capital, as "May" or "ALL", is told by its case.
_RULES = TextRules(fold=True, skip_markup=True, letter_ends=True, scripts=("Hangul",))
# A label, an id, and the spellings that count if its case does.
_Meaning = tuple[str, str | None, tuple[str, ...]]


class Names:
    def __init__(self, listed: Iterable[Listed], place: str) -> None:
        # A key is a name's words in lower case. A name's beginnings are keys with no meaning.
        self._meanings: dict[str, tuple[_Meaning, ...]] = {}
        labels: dict[str, str] = {}
        digest = hashlib.sha256()
        for name, label, kb_id in listed:
            digest.update(f"{name}\t{label}\n".encode(errors="replace"))
            if words := split_words(name, None, _RULES.scripts)[0]:
                words = words if name.isascii() else list(map(fold, words))
                self._add(words, labels.setdefault(label, label), kb_id)
        if not labels:
            raise InputError(f"{place}: the list of names is empty.")
        self.labels, self.fingerprint = tuple(sorted(labels)), f"sha256 {digest.hexdigest()[:16]}"

    def matches(self, documents: Sequence[Document]) -> list[Document]:
        """The documents with every listed name as an entity, however those overlap."""
        words = split_documents(documents, _RULES)
        lower = [word.lower() for word in words.spellings]
        may_start = np.array([word in self._meanings for word in lower], bool)
        firsts = np.flatnonzero(may_start[words.forms] & ~words.continues_token[:-1])
        owners = np.searchsorted(words.document_edges, firsts, "right") - 1
        # A full stop ends no name, as in "St. Louis", but a gap with a sentence's end does.
        is_stop = np.array([word in ".!?" for word in lower], bool)[words.forms]
        closed = words.begins_sentence[1:] & ~is_stop
        closed[words.document_edges[1:][words.document_edges[1:] > 0] - 1] = True
        forms, is_last = words.forms.tolist(), closed.tolist()
        found: list[list[Entity]] = [[] for _ in documents]
        for first, owner in zip(firsts.tolist(), owners.tolist(), strict=True):
            key, last, whole = lower[forms[first]], first, documents[owner].text
            while (meanings := self._meanings.get(key)) is not None:
                start, end = int(words.starts[first]), int(words.ends[last])
                is_whole = not (words.continues_token[last + 1] or is_inside_word(whole, start))
                if meanings and is_whole:
                    text = whole[start:end]
                    spelled = "".join(words.spellings[form] for form in forms[first : last + 1])
                    ids = {x: y for x, y, cased in meanings[::-1] if not cased or spelled in cased}
                    found[owner] += [Entity(start, end, x, text, 1.0, kb_id=ids[x]) for x in ids]
                if is_last[last]:
                    break
                last += 1
                key = f"{key} {lower[forms[last]]}"
        ordered = (tuple(sorted(own, key=reading_order)) for own in found)
        return [replace(x, entities=own) for x, own in zip(documents, ordered, strict=True)]

    def added_to(self, documents: Sequence[Document], overlap: str) -> Iterator[Document]:
        """The documents' own entities, with the ids of the listed ones, and the listed names."""
        for document, matched in zip(documents, self.matches(documents), strict=True):
            listed: defaultdict[Span, dict[str, Entity]] = defaultdict(dict)
            for entity in with_abbreviations(matched, "any").entities:
                listed[entity.start, entity.end][entity.label] = entity
            own, settled = [], set()
            for entity in document.entities:
                if meanings := listed.get(span := (entity.start, entity.end)):
                    twin = meanings.get(entity.label) or next(iter(meanings.values()))
                    entity = replace(entity, kb_id=twin.kb_id or entity.kb_id)
                    settled.update([span] * (entity.label in meanings))  # Of several labels, its.
                own.append(entity)
            new = [x for span in listed if span not in settled for x in listed[span].values()]
            yield replace(document, entities=longest_first(new, own, overlap) if new else (*own,))

    def _add(self, words: Sequence[str], label: str, kb_id: str | None) -> None:
        spelled = "".join(words)
        is_cased = len(spelled) <= SHORT and spelled != spelled.lower()
        meaning = label, kb_id or None, (spelled, spelled.upper()) * is_cased
        key = words[0].lower()
        for word in words[1:]:
            self._meanings.setdefault(key, ())
            key = f"{key} {word.lower()}"
        if meaning not in (known := self._meanings.get(key, ())):
            self._meanings[key] = (*known, meaning)


def load_names(path: PathLike | None, encoding: str = "") -> Names | None:
    """The last list is kept while its file stays the same, since a large one takes seconds."""
    if path is None:
        return None
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"names is {brief(path)}, but must be the path of a table.")
    stat = os.stat(file) if os.path.isfile(file := as_path(path)) else None
    version = (stat.st_ino, stat.st_mtime_ns, stat.st_size) if stat else object()
    return _load(os.fspath(path), encoding, version)


@functools.lru_cache(1)
def _load(path: str, encoding: str, _version: object) -> Names:
    reading = Reading(encoding=encoding)
    names = Names(read_names(path, reading), path)
    reading.notes.warn(path)
    return names
