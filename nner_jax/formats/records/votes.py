"""Settles what annotators disagree on, in a way that does not depend on their order."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import attrgetter

from nner_jax.core.document import Document, Entity, Key, reading_order
from nner_jax.formats.checks import Source


def agreed(versions: Sequence[Document], source: Source) -> Document:
    """The entities that most annotators marked, and those of half that the others only left out.

    An empty version is no evidence that a text has no entities.
    """
    marked = [version for version in versions if version.entities or version.discontinuous]
    if len(marked) < 2:
        return _with_entities_of(versions[0], marked[0]) if marked else versions[0]
    votes = Counter(entity.key for version in marked for entity in version.entities)
    tied = [_with_votes(version, votes, len(marked) / 2) for version in marked]
    contested = _contested(tied)
    kept = []
    for entity in united([version.entities for version in marked]):
        if 2 * votes[entity.key] < len(marked):
            source.note("entities that most annotators did not mark, left out", entity.text)
        elif entity.key in contested:
            source.note("entities on which the annotators are split, left out", entity.text)
        else:
            kept.append(entity)
    by_discontinuous = sorted(marked, key=lambda version: sorted(version.discontinuous_labels))
    middle = sorted(by_discontinuous, key=attrgetter("discontinuous"))[len(marked) // 2]
    return _with_entities_of(versions[0], replace(middle, entities=tuple(kept)))


def united(groups: Sequence[Sequence[Entity]]) -> list[Entity]:
    """Each entity once, in reading order, with all the ids that it was given."""
    twins: defaultdict[Key, list[Entity]] = defaultdict(list)
    for entity in chain.from_iterable(groups):
        twins[entity.key].append(entity)
    entities = []
    for same in twins.values():
        ids = {entity.kb_id for entity in same if entity.kb_id}
        entities.append(replace(max(same, key=repr), kb_id="|".join(sorted(ids)) or None))
    return sorted(entities, key=reading_order)


def _with_votes(version: Document, votes: Counter[Key], count: float) -> list[Entity]:
    return [entity for entity in version.entities if votes[entity.key] == count]


def _contested(tied: Sequence[Sequence[Entity]]) -> set[Key]:
    """The entities of one half of the annotators that overlap one of the other half."""
    voters: defaultdict[Key, set[int]] = defaultdict(set)
    for number, entities in enumerate(tied):
        for entity in entities:
            voters[entity.key].add(number)
    contested = set()
    still_open: list[Key] = []
    for key in sorted(voters):
        start, _, _ = key
        still_open = [other for other in still_open if other[1] > start]
        for other in still_open:
            if voters[key].isdisjoint(voters[other]):
                contested.update([key, other])
        still_open.append(key)
    return contested


def _with_entities_of(document: Document, other: Document) -> Document:
    return replace(
        document,
        entities=other.entities,
        discontinuous=other.discontinuous,
        discontinuous_labels=other.discontinuous_labels,
    )
