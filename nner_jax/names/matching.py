"""Finds the names of a list in text, word by word."""

import hashlib
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool

from nner_jax.core.document import AnyEntity, Document, Entity, Span, reading_order
from nner_jax.core.errors import InputError
from nner_jax.core.overlaps import longest_first
from nner_jax.formats.readers.name_lists import ListedName
from nner_jax.names.abbreviations import with_abbreviations
from nner_jax.text import TextRules, Words, split_documents, split_words
from nner_jax.text.folding import fold
from nner_jax.text.tokeniser import is_inside_word

SHORT = 5  # Characters. A name so short with a capital, as "May" or "ALL", is told by its case.
_RULES = TextRules(fold=True, skip_markup=True, letter_ends=True, scripts=("Hangul",))


class _Meaning(NamedTuple):
    label: str
    kb_id: str | None
    spellings: tuple[str, ...]  # The only ones that count, if its case does.


class Names:
    """A list of names with their labels and ids, ready to be searched for."""

    def __init__(self, listed: Iterable[ListedName], place: str) -> None:
        # A key is a name's words in lower case. A name's beginnings are keys with no meaning.
        self._meanings: dict[str, tuple[_Meaning, ...]] = {}
        labels = set()
        digest = hashlib.sha256()
        for name, label, kb_id in listed:
            digest.update(f"{name}\t{label}\n".encode(errors="replace"))
            words, _, _ = split_words(name, None, _RULES.scripts)
            if not name.isascii():
                words = [fold(word) for word in words]
            if words:
                labels.add(label)
                self._add(words, sys.intern(label), kb_id)  # A million names share a few labels.
        if not labels:
            raise InputError(f"{place}: the list of names is empty.")
        self.labels = tuple(sorted(labels))
        self.fingerprint = f"sha256 {digest.hexdigest()[:16]}"

    def matches(self, documents: Sequence[Document]) -> list[list[Entity]]:
        """Every listed name of each document, in reading order, however they overlap."""
        words = split_documents(documents, _RULES)
        found: list[list[Entity]] = [[] for _ in documents]
        document_edges = words.document_edges.tolist()
        for first, last, meanings in self._spans(words):
            index = bisect_right(document_edges, first) - 1
            text = documents[index].text
            start = int(words.starts[first])
            end = int(words.ends[last])
            if words.continues_token[last + 1] or is_inside_word(text, start):
                continue
            spelled = "".join(words.spellings[form] for form in words.forms[first : last + 1])
            ids: defaultdict[str, set[str | None]] = defaultdict(set)
            for meaning in meanings:
                if not meaning.spellings or spelled in meaning.spellings:
                    ids[meaning.label].add(meaning.kb_id)
            for label, of_label in ids.items():
                kb_id = "|".join(sorted(filter(None, of_label))) or None
                found[index].append(Entity(start, end, label, text[start:end], 1.0, kb_id=kb_id))
        return [sorted(entities, key=reading_order) for entities in found]

    def added_to(self, documents: Sequence[Document], overlap: str) -> list[Document]:
        """The documents, with the listed names and their abbreviations among their entities."""
        labelled = []
        for document, matches in zip(documents, self.matches(documents), strict=True):
            listed = with_abbreviations(document, matches, "any")
            entities = merged_with_listed(document.entities, listed, overlap)
            labelled.append(replace(document, entities=tuple(entities)))
        return labelled

    def _spans(self, words: Words) -> Iterator[tuple[int, int, tuple[_Meaning, ...]]]:
        """The first and last word of each stretch that spells a name, and what it may mean."""
        lower = [word.lower() for word in words.spellings]
        may_start = np.array([word in self._meanings for word in lower], bool)
        firsts = np.flatnonzero(may_start[words.forms] & ~words.continues_token[:-1])
        forms = words.forms.tolist()
        ends_any_name = _ends_any_name(words).tolist()
        for first in firsts.tolist():
            last = first
            key = lower[forms[first]]
            while (meanings := self._meanings.get(key)) is not None:
                if meanings:
                    yield first, last, meanings
                if ends_any_name[last]:
                    break
                last += 1
                key = f"{key} {lower[forms[last]]}"

    def _add(self, words: Sequence[str], label: str, kb_id: str | None) -> None:
        spelled = "".join(words)
        is_cased = len(spelled) <= SHORT and spelled != spelled.lower()
        meaning = _Meaning(label, kb_id or None, (spelled, spelled.upper()) if is_cased else ())
        key = words[0].lower()
        for word in words[1:]:
            self._meanings.setdefault(key, ())
            key = f"{key} {word.lower()}"
        known = self._meanings.get(key, ())
        if meaning not in known:
            self._meanings[key] = (*known, meaning)


def merged_with_listed(
    found: Sequence[AnyEntity], listed: Sequence[AnyEntity], overlap: str
) -> list[AnyEntity]:
    """A model's entities with the ids of their listed twins, and the names that it missed."""
    listed_at: defaultdict[Span, dict[str, AnyEntity]] = defaultdict(dict)
    for entity in listed:
        listed_at[entity.span][entity.label] = entity
    with_ids = []
    settled = set()  # Where a name has several labels, the model chooses among them.
    for entity in found:
        if twin := listed_at.get(entity.span, {}).get(entity.label):
            entity = replace(entity, kb_id=twin.kb_id or entity.kb_id)
            settled.add(entity.span)
        with_ids.append(entity)
    missed: list[AnyEntity] = []
    for span, by_label in listed_at.items():
        if span not in settled:
            missed += by_label.values()
    return longest_first(missed, with_ids, overlap) if missed else with_ids


def _ends_any_name(words: Words) -> Bool[np.ndarray, " N"]:
    """The words past which no name goes on.

    A full stop ends no name, as in "St. Louis", but a gap with a sentence's end does.
    """
    is_stop = np.array([word in ".!?" for word in words.spellings], bool)[words.forms]
    is_last = words.begins_sentence[1:] & ~is_stop
    document_ends = words.document_edges[1:]
    is_last[document_ends[document_ends > 0] - 1] = True
    return is_last
