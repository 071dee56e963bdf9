"""Scores ready predictions against the gold documents with the same text, or against others."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from nner_jax.core.document import Document, Key
from nner_jax.core.errors import InputError, brief
from nner_jax.scoring.intervals import paired_difference
from nner_jax.scoring.scorer import Report, Scorer
from nner_jax.scoring.tallies import Tallies


def shared(
    gold: Sequence[Document], predictions: Sequence[Document]
) -> tuple[list[Document], list[Document]]:
    """Each side's documents with a text that both have, as often as both have it."""
    counts = Counter(map(_text, gold)) & Counter(map(_text, predictions))
    twins = set(map(_text_and_id, gold)) & set(map(_text_and_id, predictions))

    def kept(side: Sequence[Document]) -> list[Document]:
        left = counts.copy()
        documents = []
        # Of a side's copies of a text, those come first whose id the other side has with it.
        for document in sorted(side, key=lambda document: _text_and_id(document) not in twins):
            if left[document.text] > 0:
                left[document.text] -= 1
                documents.append(document)
        return documents

    return kept(gold), kept(predictions)


def score_predictions(
    gold: Sequence[Document], predictions: Sequence[Document]
) -> tuple[Report, list[Document]]:
    """The report, and the predictions in the order of `gold`."""
    ordered = _in_order_of(gold, predictions)
    scorer = Scorer()
    for expected, predicted in zip(gold, ordered, strict=True):
        scorer.add(expected, predicted)
    return scorer.report(), ordered


def compare(
    gold: Sequence[Document], ours: Sequence[Document], baseline: Sequence[Document]
) -> Report:
    """The baseline's scores, and how far above them ours are."""
    tallies = Tallies("ours", "baseline")
    for document, our_prediction, their_prediction in zip(gold, ours, baseline, strict=True):
        expected = _keys(document)
        by_system = {"ours": _keys(our_prediction), "baseline": _keys(their_prediction)}
        if expected or document.discontinuous or any(by_system.values()):
            tallies.start(document)
        for system, found in by_system.items():
            for _ in range(document.discontinuous):
                tallies.add(system, 0, gold=True, predicted=False)
            for key in expected | found:
                tallies.add(system, key[0], key in expected, key in found)
    return tallies.scores()["baseline"] | paired_difference(*tallies.correct_and_total())


def _in_order_of(gold: Sequence[Document], predictions: Sequence[Document]) -> list[Document]:
    """The prediction for each gold document.

    Their order is free, so the outputs of several jobs can simply be joined. Among documents with
    the same text, ids decide, and then order.
    """
    by_text: defaultdict[str, dict[str, deque[Document]]] = defaultdict(lambda: defaultdict(deque))
    for document in predictions:
        by_text[document.text][str(document.id)].append(document)
    ordered = []
    for document in gold:
        by_id = by_text[document.text]
        if not by_id:
            raise InputError(
                f"no prediction has the text of the gold document {brief(document.id)}: "
                f"{brief(document.text)}. Predict on the gold file itself, or add --shared_only."
            )
        name = str(document.id) if str(document.id) in by_id else next(iter(by_id))
        ordered.append(by_id[name].popleft())
        if not by_id[name]:
            del by_id[name]
    left_over = [name for by_id in by_text.values() for name in by_id]
    if left_over:
        raise InputError(
            f"the prediction {brief(left_over[0])} has no gold document: there are "
            f"{len(predictions)} predictions and {len(gold)} gold documents. "
            "--shared_only leaves such out."
        )
    return ordered


def _text(document: Document) -> str:
    return document.text


def _text_and_id(document: Document) -> tuple[str, str]:
    return document.text, str(document.id)


def _keys(document: Document) -> set[Key]:
    return {entity.key for entity in document.entities}
