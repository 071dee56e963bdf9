"""Says which thing each entity mentions: by its group in the document, or by a vocabulary."""

from dataclasses import replace

from nner_jax.core.document import AnyEntity, Document
from nner_jax.names.groups import canonical_names
from nner_jax.names.linking import linked
from nner_jax.pipeline.options import Options


def group_names(document: Document, entities: list[AnyEntity], options: Options) -> list[AnyEntity]:
    """An entity that is linked already keeps its vocabulary's name."""
    if not options.group:
        return entities
    return [
        replace(entity, canonical=name) if entity.link_score is None else entity
        for entity, name in zip(entities, canonical_names(document, entities), strict=True)
    ]


def link_names(document: Document, entities: list[AnyEntity], options: Options) -> list[AnyEntity]:
    if options.vocabulary is None:
        return entities
    return linked(document, entities, options.vocabulary)


def with_things(document: Document, options: Options) -> Document:
    """These two stages alone, for a document that has its entities."""
    entities = link_names(
        document, group_names(document, list(document.entities), options), options
    )
    return replace(document, entities=tuple(entities))
