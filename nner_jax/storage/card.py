"""The README.md of a trained model, which the hub shows as its card."""

import re
from collections.abc import Mapping, Sequence

from nner_jax.scoring import Report
from nner_jax.scoring.tables import HEADINGS, remarks, score_sections

_HEAD = """---
library_name: nner-jax
pipeline_tag: token-classification
---
# A model for nested named entities

    nner-jax predict --model=THIS_FOLDER_OR_HUB_NAME --text="..."
"""


def model_card(labels: Sequence[str], results: Mapping[str, Report | None]) -> str:
    """The labels, and the scores on each split. Of the user's data it holds only the labels."""
    lines = [_HEAD, f"Its labels: {', '.join(map(_escaped, labels))}."]
    for split, report in results.items():
        if report:
            lines += ["", f"## Exact matches on {split}", "", *_table(report), ""]
            lines += [f"- {_escaped(remark)}" for remark in remarks(report)]
    return "\n".join(lines) + "\n"


def _table(report: Report) -> list[str]:
    overall, by_label, *_ = score_sections(report)
    rows = [list(HEADINGS), ["---"] * len(HEADINGS)]
    for name, *cells in overall + by_label:
        rows.append([_escaped(name), *cells])
    return [f"| {' | '.join(row)} |" for row in rows]


def _escaped(text: str) -> str:
    return re.sub(r"[][\\`*_<>|&!#~$]", r"\\\g<0>", " ".join(text.split()))
