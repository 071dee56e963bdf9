"""Puts the entities of several networks together."""

from nner_jax.core.document import Document
from nner_jax.core.overlaps import surest_first
from nner_jax.pipeline.options import Options
from nner_jax.pipeline.recognisers import Candidate


def unite_networks(
    document: Document, candidates: list[Candidate], options: Options
) -> list[Candidate]:
    """Those of different networks overlap in any way, unless the user asks otherwise."""
    listed = [candidate for candidate in candidates if not candidate.network]
    found = [candidate for candidate in candidates if candidate.network]
    return surest_first(found, options.overlap or "any") + listed
