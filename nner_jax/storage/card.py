"""The README.md of a trained model, which the hub shows as its card."""

import re
from collections.abc import Mapping, Sequence

from nner_jax.scoring import Report
from nner_jax.scoring.tables import HEADINGS, remarks, score_sections
from nner_jax.text.widespread import MANY_DOCUMENTS

_HEAD = """---
library_name: nner-jax
pipeline_tag: token-classification
---
# A model for nested named entities

    nner-jax predict --model=THIS_FOLDER_OR_HUB_NAME --text="..."
"""
_PRIVATE = f"""It holds its labels, its alphabet, and the words of its start or its vectors. Of its
training text it lists only words that stand in {MANY_DOCUMENTS} documents or more. Unless it was
saved with `names=True`, it holds no hashes of that text's names or sentences."""
_PUBLIC = "It may list every word of its training text, and hold hashes of that text's names."
_KNOWN_ENTITIES = "This form of RBM keeps hashes of the training entities among its weights."
_MEMORY = "Weights can still memorise: a model may find a name more surely for having learned it."


def model_card(labels: Sequence[str], results: Mapping[str, Report | None], contents: str) -> str:
    """The labels, the scores on each split, and what the folder holds."""
    lines = [_HEAD, f"Its labels: {', '.join(map(_escaped, labels)) or 'none'}."]
    for split, report in results.items():
        if report:
            lines += ["", f"## Exact matches on {split}", "", *_table(report), ""]
            lines += [f"- {_escaped(remark)}" for remark in remarks(report)]
    lines += ["", "## What this folder holds", "", contents, _MEMORY]
    return "\n".join(lines) + "\n"


def folder_contents(is_public: bool, head_form: str = "") -> str:
    contents = _PUBLIC if is_public else _PRIVATE
    return f"{contents} {_KNOWN_ENTITIES}" if head_form in ("factored", "printed") else contents


def _table(report: Report) -> list[str]:
    overall, by_label, *_ = score_sections(report)
    rows = [list(HEADINGS), ["---"] * len(HEADINGS)]
    for name, *cells in overall + by_label:
        rows.append([_escaped(name), *cells])
    return [f"| {' | '.join(row)} |" for row in rows]


def _escaped(text: str) -> str:
    return re.sub(r"[][\\`*_<>|&!#~$]", r"\\\g<0>", " ".join(text.split()))
