"""Chooses among a network's candidates that may not stand together."""

from nner_jax.core.document import Document
from nner_jax.core.overlaps import surest_first
from nner_jax.pipeline.options import Options
from nner_jax.pipeline.recognisers import Candidate, by_network


def resolve_overlaps(
    document: Document, candidates: list[Candidate], options: Options
) -> list[Candidate]:
    """Each network follows the rule of its own training data, unless the user asks for one."""
    kept = []
    for network, proposed in by_network(candidates).items():
        if network:
            proposed = surest_first(proposed, options.overlap or network.predictor.overlap)
        kept += proposed
    return kept
