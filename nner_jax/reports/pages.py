"""Fills the templates. A page is one file, and fetches nothing."""

import functools
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from nner_jax.document import Document
from nner_jax.reports.drawing import Hues, pieces
from nner_jax.reports.excerpts import sides
from nner_jax.reports.tables import HEADINGS, remarks, score_sections
from nner_jax.scoring import Report
from nner_jax.scoring.mistakes import KINDS, Mistake, find_mistakes, mistake_record

NONE = "(none)"
Matrix = Mapping[str, Mapping[str, float]]  # By row name, then column name.


def render(template: str, **values: Any) -> Iterator[str]:
    """The page in parts, so that it need not fit in memory. All values are escaped."""
    page = _templates().get_template(template)
    return iter(page.generate({"hues": Hues(), "pieces": pieces} | values))


def predictions_page(documents: Iterable[Document]) -> Iterator[str]:
    return render("predictions.html", documents=documents)


def evaluation_page(
    report: Report, pairs: Sequence[tuple[Document, Document]], matrices: Mapping[str, Matrix]
) -> Iterator[str]:
    """`pairs` are (gold, predicted), and `matrices` are probabilities by title."""
    mistakes = [(pair, mistake) for pair in pairs for mistake in find_mistakes(*pair)]
    return render(
        "evaluation.html",
        report=report,
        headings=HEADINGS,
        sections=score_sections(report),
        remarks=remarks(report),
        confusion=_confusion(report, [mistake for _, mistake in mistakes]),
        matrices=matrices,
        labels={label: number for number, label in enumerate(report["by_label"])},
        by_kind={kind: [each for each in mistakes if each[1].kind == kind] for kind in KINDS},
        sides=sides,
        lines=(json.dumps(mistake_record(pair[0], x), ensure_ascii=False) for pair, x in mistakes),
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


def _confusion(report: Report, mistakes: Iterable[Mistake]) -> Matrix:
    counts = Counter({(label, label): row["correct"] for label, row in report["by_label"].items()})
    for kind, gold, predicted in mistakes:
        labels = (gold.label if gold else NONE, predicted.label if predicted else NONE)
        if kind == "wrong boundary":
            counts.update([(labels[0], NONE), (NONE, labels[1])])
        else:
            counts[labels] += 1
    names = [*report["by_label"], NONE]
    return {row: {column: counts[row, column] for column in names} for row in names}
