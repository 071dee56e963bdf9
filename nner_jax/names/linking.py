"""Gives a document's entities the ids and names of their nearest entries in a vocabulary."""

from collections.abc import Sequence
from dataclasses import replace

from nner_jax.core.document import AnyEntity, Document
from nner_jax.names.abbreviations import long_forms_of
from nner_jax.names.matching import joined_ids
from nner_jax.names.parts import bare
from nner_jax.names.vocabulary import Link, Vocabulary


def linked(
    document: Document, entities: Sequence[AnyEntity], vocabulary: Vocabulary
) -> list[AnyEntity]:
    """An entity that no name is near enough to stays as it is."""
    long_forms = {(*span, long.label): long for span, long in long_forms_of(document, entities)}
    links = [_link(long_forms.get(entity.key, entity), vocabulary) for entity in entities]
    certain = {link.things[0] for link in links if link and len(link.things) == 1}
    result = []
    for entity, link in zip(entities, links, strict=True):
        if link:
            things = [thing for thing in link.things if thing in certain] or link.things
            entity = replace(
                entity,
                kb_id=joined_ids(thing.kb_id for thing in things),
                canonical="|".join(dict.fromkeys(thing.name for thing in things)),
                link_score=link.score,
            )
        result.append(entity)
    return result


def _link(entity: AnyEntity, vocabulary: Vocabulary) -> Link | None:
    """By the fullest name of its group, if that is listed: "Obama" as "Barack Obama"."""
    own = vocabulary.nearest(bare(entity.text), entity.label)
    if entity.canonical is None or entity.link_score is not None:
        return own
    of_group = vocabulary.nearest(entity.canonical, entity.label)
    return of_group if of_group and (not own or of_group.score >= own.score) else own
