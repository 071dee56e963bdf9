"""Of "person" and "writer", gives a writer the narrower."""

from nner_jax.core.document import Document
from nner_jax.pipeline.options import Options
from nner_jax.pipeline.recognisers import Candidate, by_network


def prefer_narrower(
    document: Document, candidates: list[Candidate], options: Options
) -> list[Candidate]:
    """A network that was told its labels offers a span's likeliest, and perhaps a narrower one.

    So if two have passed the threshold, the narrower is the one with the lower score.
    """
    kept = []
    for network, proposed in by_network(candidates).items():
        if network and network.predictor.was_told_labels:
            surest_first = sorted(proposed, key=lambda candidate: -(candidate.score or 0))
            proposed = list({candidate.span: candidate for candidate in surest_first}.values())
        kept += proposed
    return kept
