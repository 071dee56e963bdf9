"""Gives each short form the label of its long form."""

from nner_jax.core.document import Document
from nner_jax.names.abbreviations import with_abbreviations
from nner_jax.pipeline.options import Options
from nner_jax.pipeline.recognisers import Candidate, by_network


def follow_abbreviations(
    document: Document, candidates: list[Candidate], options: Options
) -> list[Candidate]:
    """A list always does so, and a network if its training data did."""
    kept = []
    for network, proposed in by_network(candidates).items():
        if network is None:
            proposed = with_abbreviations(document, proposed, "any")
        elif network.predictor.abbreviations:
            overlap = options.overlap or network.predictor.overlap
            proposed = with_abbreviations(document, proposed, overlap)
        kept += proposed
    return kept
