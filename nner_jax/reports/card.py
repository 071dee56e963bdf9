"""The README of a trained model. Of the user's data it holds only the labels."""

import re
from collections.abc import Mapping, Sequence

from nner_jax.reports.tables import HEADINGS, remarks, score_sections
from nner_jax.scoring import Report

_HEAD = """---
library_name: nner-jax
pipeline_tag: token-classification
---
# A model for nested named entities

    nner-jax predict --model=THIS_FOLDER_OR_HUB_NAME --text="..."
"""


def model_card(labels: Sequence[str], results: Mapping[str, Report | None]) -> str:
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
