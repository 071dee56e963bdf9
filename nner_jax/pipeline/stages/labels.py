"""Renames labels, and drops those that the user does not want."""

from nner_jax.core.document import Document
from nner_jax.pipeline.options import Options
from nner_jax.pipeline.recognisers import Candidate


def choose_labels(
    document: Document, candidates: list[Candidate], options: Options
) -> list[Candidate]:
    if not options.relabelling.changes_labels:
        return candidates
    return options.relabelling.entities(candidates)
