"""Fills the templates. A page is one file, and fetches nothing."""

import functools
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from nner_jax.document import Document, reading_order
from nner_jax.formats.jsonl import to_line
from nner_jax.reports.drawing import caption, hue, pieces, sides, trees
from nner_jax.reports.tables import HEADINGS, remarks, score_sections
from nner_jax.scoring import Report
from nner_jax.scoring.mistakes import KINDS, Mistake, mistake_record

NONE = "(none)"
Matrix = Mapping[str, Mapping[str, float]]  # By row name, then column name.


def render(template: str, **values: Any) -> Iterator[str]:
    """The page in parts, so that it need not fit in memory. All values are escaped."""
    page = _templates().get_template(template)
    return iter(page.generate({x.__name__: x for x in (caption, hue, pieces, trees)} | values))


def predictions_page(documents: Iterable[Document]) -> Iterator[str]:
    return render("predictions.html", documents=documents)


def evaluation_page(
    report: Report,
    pairs: Sequence[tuple[Document, Document]],
    matrices: Mapping[str, Matrix],
    facts: Mapping[str, str],
    ranked: Sequence[tuple[int, Mistake]],
) -> Iterator[str]:
    """`pairs` are (gold, predicted), `matrices` are by title, and `facts` say what was scored.

    `ranked` has each mistake after the number of its pair.
    """
    names = [*report["by_label"], NONE]
    in_order = [[sorted(each.entities, key=reading_order) for each in pair] for pair in pairs]
    mistakes = [(pairs[index][0], in_order[index], mistake) for index, mistake in ranked]
    cards = (
        {
            "kind": mistake.kind,
            "id": gold.id,
            "start": mistake.entities[0].start,
            "cells": " ".join(f"{names.index(x)}-{names.index(y)}" for x, y in _cells(mistake)),
            "line": to_line(mistake_record(gold, mistake)),
            "sides": sides(gold.text, ordered, mistake),
        }
        for gold, ordered, mistake in mistakes
    )
    counts = Counter({(label, label): row["correct"] for label, row in report["by_label"].items()})
    counts.update(cell for *_, mistake in mistakes for cell in _cells(mistake))
    return render(
        "evaluation.html",
        nonce=secrets.token_urlsafe(),
        facts=facts,
        report=report,
        headings=HEADINGS,
        sections=score_sections(report),
        remarks=remarks(report),
        confusion={row: {column: counts[row, column] for column in names} for row in names},
        matrices=matrices,
        labels=names[:-1],
        kinds={kind: sum(each[2].kind == kind for each in mistakes) for kind in KINDS},
        cards=cards,
    )


@functools.cache
def _templates() -> Any:
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader("nner_jax.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _cells(mistake: Mistake) -> list[tuple[str, str]]:
    """Where the confusion matrix counts it."""
    gold, predicted = (x.label if x else NONE for x in (mistake.gold, mistake.predicted))
    is_apart = mistake.kind == "wrong boundary"
    return [(gold, NONE), (NONE, predicted)] if is_apart else [(gold, predicted)]
