"""Reports and entities as text on a terminal."""

import re
from collections import defaultdict

from rich import box
from rich.console import Console
from rich.table import Table

from nner_jax.core.document import Document
from nner_jax.scoring import Report
from nner_jax.scoring.tables import HEADINGS, remarks, score_sections

_CONTROL = re.compile(r"[\0-\t\v-\x1f\x7f-\x9f\ud800-\udfff]")


def inert(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot steer a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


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
