"""The HTML pages of `predict` and `evaluate`: one file each, with no script and no link."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape

from nner_jax.document import Document
from nner_jax.reports.drawing import Painter, page_start
from nner_jax.reports.tables import HEADINGS, remarks, score_sections
from nner_jax.scoring import Report
from nner_jax.scoring.mistakes import KINDS, Mistake, find_mistakes

CONTEXT_CHARACTERS = 50
NONE = "(none)"
Matrix = Mapping[str, Mapping[str, float]]  # By row name, then column name.


def predictions_page(documents: Iterable[Document]) -> Iterator[str]:
    painter = Painter()
    yield page_start("Entities")
    for document in documents:
        drawn = painter.draw(document.text, document.entities)
        parsed = (e for e in document.entities if e.parse and not isinstance(e.parse[0], int))
        drawn += "".join(painter.draw_parse(document.text, entity) for entity in parsed)
        yield f"<article><h3>{escape(str(document.id))}</h3>{drawn}</article>\n"


def evaluation_page(
    report: Report, pairs: Sequence[tuple[Document, Document]], matrices: Mapping[str, Matrix]
) -> Iterator[str]:
    """`pairs` are (gold, predicted), and `matrices` are probabilities by title."""
    mistakes = [(pair, mistake) for pair in pairs for mistake in find_mistakes(*pair)]
    yield page_start("Evaluation")
    yield _table(HEADINGS, [[_cells(row) for row in rows] for rows in score_sections(report)])
    yield f"<p>{'<br>'.join(map(escape, remarks(report)))}</p>\n"
    yield "<h2>Confusion of exact spans: gold in rows, predicted in columns</h2>\n"
    yield _heat_map(_confusion(report, [mistake for _, mistake in mistakes]), digits=0)
    for title, matrix in matrices.items():
        yield f"<h2>{escape(title)}</h2>\n{_heat_map(matrix, digits=2)}"
    yield "<h2>Errors</h2>\n"
    painter = Painter()
    for kind in KINDS:
        own = [(pair, mistake) for pair, mistake in mistakes if mistake.kind == kind]
        yield f"<details><summary>{kind}: {len(own)}</summary>\n"
        yield from (_excerpt(painter, pair, mistake) for pair, mistake in own)
        yield "</details>\n"


def _excerpt(painter: Painter, pair: tuple[Document, Document], mistake: Mistake) -> str:
    """Gold over predicted, with the entities that fit into the context around the mistake."""
    text, wrong = pair[0].text, [entity for entity in (mistake.gold, mistake.predicted) if entity]
    first, last = min(e.start for e in wrong), max(e.end for e in wrong)
    start, end = max(0, first - CONTEXT_CHARACTERS), min(len(text), last + CONTEXT_CHARACTERS)
    if start > 0:
        start = max(start, text.find(" ", start, first) + 1)
    if end < len(text):
        end = space if (space := text.rfind(" ", last, end)) >= 0 else end
    sides = []
    for name, document in zip(("gold", "predicted"), pair, strict=True):
        near = slice(
            *(bisect_left(document.entities, at, key=lambda e: e.start) for at in (start, end))
        )
        shown = [entity for entity in document.entities[near] if entity.end <= end]
        sides.append(
            f'<div class="side">{name}</div>{painter.draw(text, shown, (start, end), wrong)}'
        )
    heading = escape(f"{pair[0].id}, at {first}")
    return f'<article><h3>{heading}</h3><div class="pair">{"".join(sides)}</div></article>\n'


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


def _heat_map(matrix: Matrix, digits: int) -> str:
    """Each cell is shaded by its share of its row."""
    rows = []
    for name, row in matrix.items():
        shade = 0.75 / (sum(row.values()) or 1)
        cells = (
            f'<td style="background:rgb(62 130 240/{value * shade:.2f})">{value:.{digits}f}</td>'
            for value in row.values()
        )
        rows.append(f"<th>{escape(name)}</th>{''.join(cells)}")
    return _table(["", *matrix], [rows])


def _cells(row: Sequence[str]) -> str:
    return f"<th>{escape(row[0])}</th>" + "".join(f"<td>{escape(cell)}</td>" for cell in row[1:])


def _table(headings: Sequence[str], sections: Iterable[Iterable[str]]) -> str:
    head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
    bodies = "".join(f"<tbody><tr>{'</tr><tr>'.join(rows)}</tr></tbody>\n" for rows in sections)
    return f"<table><thead><tr>{head}</tr></thead>\n{bodies}</table>\n"
