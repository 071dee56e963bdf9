"""What a corpus holds, and what reading it dropped or repaired."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from nner_jax.core import nesting
from nner_jax.core.document import Document
from nner_jax.formats import Reading
from nner_jax.formats.checks import NO_ENTITIES
from nner_jax.formats.lists.listed import ListedName
from nner_jax.text import count_words, sentence_breaks, split_words

_EMPTY_SHOWN = 10  # Documents.
_NAMES_SHOWN = 5


def describe(documents: Iterable[Document], reading: Reading) -> Iterator[str]:
    """The lines of `inspect`."""
    totals: Counter[str] = Counter()
    labels: Counter[str] = Counter()
    sentence_lengths: Counter[int] = Counter()
    entity_lengths: Counter[int] = Counter()
    deepest = 0
    for document in documents:
        entities = document.entities
        _, starts, _ = split_words(document.text, document.tokens)
        edges = {0, len(starts)} | sentence_breaks(document, starts, keep_entities_whole=True)
        sentence_lengths.update(stop - first for first, stop in pairwise(sorted(edges)))
        entity_lengths.update(count_words(entity.text) for entity in entities)
        labels.update(entity.label for entity in entities)
        deepest = max(deepest, nesting.depth(entities))
        totals.update(
            documents=1,
            words=len(starts),
            nested=len(nesting.nested(entities)),
            crossing=nesting.crossing(entities),
            discontinuous=document.discontinuous,
        )

    yield f"format: {', '.join(sorted(reading.formats_found)) or 'none'}"
    if reading.recognised:
        yield f"recognised: {', '.join(sorted(reading.recognised, reverse=True))}"
    yield f"documents: {totals['documents']}"
    yield f"sentences: {sentence_lengths.total()}"
    yield f"words: {totals['words']}"
    yield f"entities: {labels.total()}"
    yield from (f"  {label}: {count}" for label, count in labels.most_common())
    yield f"nested: {totals['nested']} (up to {deepest} deep)"
    yield f"crossing: {totals['crossing']}"
    yield f"discontinuous: {totals['discontinuous']}"
    yield f"words in a sentence: {_spread(sentence_lengths)}"
    yield f"words in an entity: {_spread(entity_lengths)}"
    yield from _oddities(reading)


def describe_names(listed: Iterable[ListedName], reading: Reading) -> Iterator[str]:
    """The lines of `inspect --names`."""
    labels: Counter[str] = Counter()
    ids = set()
    synonyms = 0
    first: list[ListedName] = []
    for entry in listed:
        labels[entry.label if entry.is_labelled else f"{entry.label} (it gives none)"] += 1
        ids.add(entry.kb_id)
        synonyms += bool(entry.preferred)
        if len(first) < _NAMES_SHOWN:
            first.append(entry)
    yield f"format: {', '.join(sorted(reading.formats_found))}"
    yield from sorted(reading.recognised)
    yield f"names: {labels.total()}, of which {synonyms} are synonyms"
    yield from (f"  {label}: {count}" for label, count in labels.most_common())
    yield f"ids: {len(ids - {None})}"
    yield "the first names:"
    for entry in first:
        yield f"  name {entry.name!r}, label {entry.label}, id {entry.kb_id or 'none'}"
    yield from _oddities(reading)


def _oddities(reading: Reading) -> Iterator[str]:
    if unreadable := reading.notes.unreadable:
        yield f"\nfiles that could not be read: {len(unreadable)}"
        yield from (f"  {cause}" for cause in unreadable)
    for kind, count in reading.notes.counts.items():
        places = reading.notes.places[kind][: _EMPTY_SHOWN if kind == NO_ENTITIES else None]
        yield f"\n{kind}: {count}"
        yield from (f"  {place}" for place in places)
        if count > len(places):
            yield f"  and {count - len(places)} more"


def _spread(lengths: Counter[int]) -> str:
    if not lengths:
        return "none"
    ordered = sorted(lengths)
    covered = list(zip(ordered, accumulate(lengths[length] for length in ordered), strict=True))
    median, usual = (
        next(length for length, count in covered if count >= share * lengths.total())
        for share in (0.5, 0.99)
    )
    return f"median {median}, 99% up to {usual}, longest {ordered[-1]}"
