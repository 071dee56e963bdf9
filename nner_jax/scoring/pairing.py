"""Scores ready predictions against the gold documents with the same text, or against others."""

import functools
import operator
from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from nner_jax.document import Document
from nner_jax.errors import InputError, brief
from nner_jax.scoring.intervals import paired_difference
from nner_jax.scoring.scorer import Prediction, Report, Scorer
from nner_jax.scoring.tallies import Tallies


def shared(*sides: Sequence[Document]) -> list[list[Document]]:
    """Each side's documents with a text that all have, as often as all have it."""
    counts = functools.reduce(operator.and_, (Counter(x.text for x in side) for side in sides))
    # Of a side's copies of a text, those come first whose id every side has with it.
    twins = set.intersection(*({(x.text, str(x.id)) for x in side} for side in sides))
    kept: list[list[Document]] = [[] for _ in sides]
    for side, own in zip(sides, kept, strict=True):
        left = counts.copy()
        for document in sorted(side, key=lambda x: (x.text, str(x.id)) not in twins):
            left[document.text] -= 1
            own += [document] * (left[document.text] >= 0)
    return kept


def score_predictions(
    gold: Sequence[Document], predictions: Sequence[Document]
) -> tuple[Report, list[Document]]:
    """The report, and the predictions in the order of `gold`.

    Their order is free, so the outputs of several jobs can simply be joined. Among documents with
    the same text, ids decide, and then order.
    """
    by_text: defaultdict[str, dict[str, deque[Document]]] = defaultdict(lambda: defaultdict(deque))
    for document in predictions:
        by_text[document.text][str(document.id)].append(document)
    scorer, ordered = Scorer(), []
    for document in gold:
        twins = by_text[document.text]
        if not twins:
            raise InputError(
                f"no prediction has the text of the gold document {brief(document.id)}: "
                f"{brief(document.text)}. Predict on the gold file itself, or add --shared_only."
            )
        name = str(document.id) if str(document.id) in twins else next(iter(twins))
        ordered.append(twins[name].popleft())
        if not twins[name]:
            del twins[name]
        scorer.add(document, Prediction(ordered[-1]))
    for twins in by_text.values():
        for name in twins:
            raise InputError(
                f"the prediction {brief(name)} has no gold document: there are {len(predictions)} "
                f"predictions and {len(gold)} gold documents. --shared_only leaves such out."
            )
    return scorer.report(), ordered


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
