"""Drops the labels that are not wanted, and gives the others their new names."""

from nner_jax.core.document import Document
from nner_jax.names.abbreviations import short_forms
from nner_jax.pipeline.options import Options
from nner_jax.pipeline.recognisers import Candidate


def choose_labels(
    document: Document, candidates: list[Candidate], options: Options
) -> list[Candidate]:
    """Before overlaps are resolved, or an unwanted entity would push a wanted one out."""
    wanted = []
    unwanted = []
    for candidate in candidates:
        is_its_own = candidate.network is None or candidate.label in candidate.network.labels
        if is_its_own and options.relabelling.name(candidate.label):
            wanted.append(candidate)
        elif is_its_own and candidate.follows_abbreviations:
            unwanted.append(candidate)
    if not unwanted:
        return wanted
    # The short form of an unwanted entity is unwanted too, whatever it looks like alone.
    overruled = {(use.network, use.span) for use in short_forms(document, unwanted)}
    return [
        candidate for candidate in wanted if (candidate.network, candidate.span) not in overruled
    ]


def rename_labels(
    document: Document, candidates: list[Candidate], options: Options
) -> list[Candidate]:
    if not options.relabelling.rename:
        return candidates
    return options.relabelling.entities(candidates)
