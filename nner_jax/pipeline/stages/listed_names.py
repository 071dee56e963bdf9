"""Joins the names of a list with what the networks found."""

from nner_jax.core.document import Document
from nner_jax.names.matching import merged_with_listed
from nner_jax.pipeline.options import Options
from nner_jax.pipeline.recognisers import Candidate


def add_listed_names(
    document: Document, candidates: list[Candidate], options: Options
) -> list[Candidate]:
    if options.names is None:
        return candidates
    found = [candidate for candidate in candidates if candidate.network]
    listed = [candidate for candidate in candidates if not candidate.network]
    return merged_with_listed(found, listed, options.overlap or "any")
