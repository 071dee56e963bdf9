"""Drops the candidates that a network is not sure enough of."""

from nner_jax.core.document import Document
from nner_jax.pipeline.options import Options
from nner_jax.pipeline.recognisers import Candidate


def apply_threshold(
    document: Document, candidates: list[Candidate], options: Options
) -> list[Candidate]:
    return [candidate for candidate in candidates if passes(candidate, options)]


def passes(candidate: Candidate, options: Options) -> bool:
    if candidate.network is None:  # A listed name is certain.
        return True
    return (candidate.score or 0) > (options.threshold or candidate.network.predictor.threshold)
