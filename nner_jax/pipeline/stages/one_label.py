"""Gives a name one label through its document, also where its own sentence leaves doubt."""

from nner_jax.core.document import Document
from nner_jax.names.one_label import Mention, with_one_label
from nner_jax.pipeline.options import Options
from nner_jax.pipeline.recognisers import Candidate, by_network
from nner_jax.pipeline.stages.threshold import passes


def agree_on_labels(
    document: Document, candidates: list[Candidate], options: Options
) -> list[Candidate]:
    """For a network whose training data bore that out. It comes before the threshold."""
    agreed = []
    for network, proposed in by_network(candidates).items():
        has_sentences = proposed[0].sentence != proposed[-1].sentence
        if network and network.predictor.one_label and has_sentences:
            proposed = with_one_label(
                [Mention(found, found.sentence, passes(found, options)) for found in proposed]
            )
        agreed += proposed
    return agreed
