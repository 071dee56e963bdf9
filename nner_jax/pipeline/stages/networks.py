"""Puts the entities of several networks together."""

from nner_jax.core.document import Document
from nner_jax.core.overlaps import surest_first
from nner_jax.pipeline.options import Options
from nner_jax.pipeline.recognisers import Candidate


def unite_networks(
    document: Document, candidates: list[Candidate], options: Options
) -> list[Candidate]:
    """Each gives only its own labels. They overlap in any way, unless the user asks otherwise."""
    listed = []
    found = []
    for candidate in candidates:
        if candidate.network is None:
            listed.append(candidate)
        elif candidate.label in candidate.network.labels:
            found.append(candidate)
    return surest_first(found, options.overlap or "any") + listed
