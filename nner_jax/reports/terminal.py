"""Reports as text: on standard output, and in the card of a trained model."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from nner_jax.document import Document
from nner_jax.reports.tables import HEADINGS, remarks, score_sections
from nner_jax.scoring import Report

_HEAD = """---
library_name: nner-jax
pipeline_tag: token-classification
---
# A model for nested named entities

    nner-jax predict --model=THIS_FOLDER_OR_HUB_NAME --text="..."
"""


def inert(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot steer a terminal."""
    return re.sub(r"[\0-\t\v-\x1f\x7f-\x9f\ud800-\udfff]", lambda c: ascii(c[0])[1:-1], text)


def print_report(title: str, report: Report) -> None:
    table = Table(title=inert(title), box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0))
    table.title_justify = "left"
    for heading in HEADINGS:
        table.add_column(heading, justify="right" if heading else "left", overflow="fold")
    for section in score_sections(report):
        for row in section:
            table.add_row(*map(inert, row))
        table.add_section()
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table, *remarks(report), "", sep="\n")


def bracketed(document: Document) -> str:
    """The text with its entities as "[ORG University of [LOC Texas]]"."""
    marks: defaultdict[int, str] = defaultdict(str)
    for entity in document.entities:
        marks[entity.start] += f"[{entity.label} "
        marks[entity.end] = "]" + marks[entity.end]
    characters = enumerate([*document.text, ""])
    return inert("".join(marks.get(index, "") + character for index, character in characters))


def model_card(labels: Sequence[str], results: Mapping[str, Report | None]) -> str:
    """Of the user's data it holds only the labels."""
    lines = [_HEAD, f"Its labels: {', '.join(map(_escaped, labels))}."]
    for split, report in results.items():
        if report:
            overall, by_label, *_ = score_sections(report)
            rows = [HEADINGS, ["---"] * len(HEADINGS)]
            rows += ([_escaped(name), *cells] for name, *cells in overall + by_label)
            lines += ["", f"## Exact matches on {split}", ""]
            lines += [f"| {' | '.join(row)} |" for row in rows]
            lines += ["", *(f"- {_escaped(remark)}" for remark in remarks(report))]
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return re.sub(r"[][\\`*_<>|&!#~$]", r"\\\g<0>", " ".join(text.split()))
