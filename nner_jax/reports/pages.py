"""Fills the templates. A page is one file, and fetches nothing."""

import functools
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from nner_jax.core.document import Document, reading_order
from nner_jax.evaluation.systems import Evaluation, Matrix
from nner_jax.formats.jsonl import to_line
from nner_jax.reports.drawing import (
    caption,
    caption_room,
    direction,
    hue,
    is_mixed,
    pieces,
    things,
    trees,
)
from nner_jax.reports.excerpts import sides
from nner_jax.scoring import Report
from nner_jax.scoring.mistakes import KINDS, Mistake, mistake_record
from nner_jax.scoring.tables import HEADINGS, remarks, score_sections

if TYPE_CHECKING:
    import jinja2

NONE = "(none)"
NOTEBOOK_CHARACTERS = 20_000  # More would make a notebook slow to open.
_HELPERS = {
    helper.__name__: helper
    for helper in (caption, caption_room, direction, hue, is_mixed, pieces, things, trees)
}


def render(template: str, **values: object) -> Iterator[str]:
    """The page in parts, so that it need not fit in memory. All values are escaped."""
    return _templates().get_template(template).generate(_HELPERS | values)


def predictions_page(documents: Iterable[Document]) -> Iterator[str]:
    return render("predictions.html", documents=documents)


def notebook_view(document: Document) -> str:
    text = document.text[:NOTEBOOK_CHARACTERS]
    entities = tuple(entity for entity in document.entities if entity.end <= len(text))
    left_out = len(document.text) - len(text)
    return "".join(render("notebook.html", document=Document(text, entities), left_out=left_out))


def evaluation_page(
    evaluation: Evaluation, facts: Mapping[str, str], ranked: Sequence[tuple[int, Mistake]]
) -> Iterator[str]:
    """`facts` say what was scored, and `ranked` has each mistake after the number of its pair."""
    report = evaluation.report
    labels = list(report["by_label"])
    mistakes = [mistake for _, mistake in ranked]
    kinds = Counter(mistake.kind for mistake in mistakes)
    return render(
        "evaluation.html",
        nonce=secrets.token_urlsafe(),
        facts=facts,
        report=report,
        headings=HEADINGS,
        sections=score_sections(report),
        remarks=remarks(report),
        confusion=_confusion(report, mistakes),
        matrices=evaluation.matrices,
        labels=labels,
        kinds={kind: kinds[kind] for kind in KINDS},
        cards=_cards(evaluation.pairs, ranked, [*labels, NONE]),
    )


def _cards(
    pairs: Sequence[tuple[Document, Document]],
    ranked: Sequence[tuple[int, Mistake]],
    names: Sequence[str],
) -> Iterator[dict[str, object]]:
    """What the page shows of each mistake. `names` are the rows of the confusion matrix."""
    in_order = [[sorted(side.entities, key=reading_order) for side in pair] for pair in pairs]
    for index, mistake in ranked:
        document, _ = pairs[index]
        gold, predicted = in_order[index]
        cells = (f"{names.index(row)}-{names.index(column)}" for row, column in _cells(mistake))
        yield {
            "kind": mistake.kind,
            "id": document.id,
            "start": mistake.entities[0].start,
            "cells": " ".join(cells),
            "line": to_line(mistake_record(document, mistake)),
            "sides": sides(document.text, gold, predicted, mistake),
        }


def _confusion(report: Report, mistakes: Iterable[Mistake]) -> Matrix:
    counts = Counter({(label, label): row["correct"] for label, row in report["by_label"].items()})
    counts.update(cell for mistake in mistakes for cell in _cells(mistake))
    names = [*report["by_label"], NONE]
    return {row: {column: counts[row, column] for column in names} for row in names}


def _cells(mistake: Mistake) -> list[tuple[str, str]]:
    """Where the confusion matrix counts it."""
    gold = mistake.gold.label if mistake.gold else NONE
    predicted = mistake.predicted.label if mistake.predicted else NONE
    if mistake.kind == "wrong boundary":
        return [(gold, NONE), (NONE, predicted)]
    return [(gold, predicted)]


@functools.cache
def _templates() -> "jinja2.Environment":
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader("nner_jax.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
