"""Chooses among a network's candidates that may not stand together."""

from nner_jax.core.document import Document
from nner_jax.core.overlaps import compatible
from nner_jax.pipeline.options import Options
from nner_jax.pipeline.recognisers import Candidate, NetworkRecogniser, by_network

LENGTH_POWER = 2


def resolve_overlaps(
    document: Document, candidates: list[Candidate], options: Options
) -> list[Candidate]:
    """Each network follows the rule of its own training data, unless the user asks for one."""
    kept = []
    for network, proposed in by_network(candidates).items():
        if network:
            overlap = options.overlap or network.predictor.overlap
            proposed = compatible(proposed, _merits(proposed, network, overlap), overlap)
        kept += proposed
    return kept


def _merits(proposed: list[Candidate], network: NetworkRecogniser, overlap: str) -> list[float]:
    """`any` is surer of "Canada" than of "Bank of Canada", but flat output wants the latter."""
    power = LENGTH_POWER if overlap == "flat" and network.predictor.was_told_labels else 0
    return [(found.score or 0) * (found.end - found.start) ** power for found in proposed]
