"""Compares two systems' predictions on the same gold documents."""

from collections.abc import Sequence

from nner_jax.document import Document
from nner_jax.scoring.intervals import paired_difference
from nner_jax.scoring.scorer import Report
from nner_jax.scoring.tallies import Tallies


def compare(
    gold: Sequence[Document], ours: Sequence[Document], baseline: Sequence[Document]
) -> Report:
    """The baseline's scores, and how far above them ours are."""
    tallies = Tallies(0, 1)
    for documents in zip(gold, ours, baseline, strict=True):
        right, *systems = ({entity.key for entity in each.entities} for each in documents)
        if right or any(systems):
            tallies.start(documents[0])
        for system, found in enumerate(systems):
            for key in right | found:
                tallies.add(system, key[0], key in right, key in found)
    table = tallies.table()
    return tallies.scores()[1] | paired_difference(table[..., 2], table[..., 0] + table[..., 1])
