"""Scores ready predictions, each against the gold document with the same text."""

from collections import defaultdict, deque
from collections.abc import Sequence

from nner_jax.document import Document
from nner_jax.errors import InputError, brief
from nner_jax.scoring.scorer import Prediction, Report, Scorer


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
                f"{brief(document.text)}. Predict on the gold file itself."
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
                f"predictions and {len(gold)} gold documents."
            )
    return scorer.report(), ordered
