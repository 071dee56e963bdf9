"""The content of a report's tables, which the terminal and the HTML page both show."""

from collections.abc import Mapping
from typing import Any

from nner_jax.scoring import Counts, Report

HEADINGS = ("", "precision", "recall", "F1", "gold", "predicted", "correct")
_GROUP_NAMES = {"one": "one word", "several": "several words"}
_LONGEST_SHOWN = 10


def score_sections(report: Report) -> list[list[list[str]]]:
    """Groups of rows under `HEADINGS`."""
    lengths: dict[str, Counts] = {}
    for length, scores in report["by_length"].items():
        name = length if int(length) <= _LONGEST_SHOWN else f"over {_LONGEST_SHOWN}"
        total = lengths.setdefault(f"length {name}", Counts())
        for key in vars(total):
            setattr(total, key, getattr(total, key) + scores[key])
    sections = [
        {"all": report},
        report["by_label"],
        report["by_nesting"] | {_GROUP_NAMES[k]: v for k, v in report["by_words"].items()},
        {name: counts.scores() for name, counts in lengths.items()},
        {"starts": report["start"], "ends": report["end"]},
    ]
    return [[_row(name, scores) for name, scores in section.items()] for section in sections]


def remarks(report: Report) -> list[str]:
    lines = []
    if "threshold" in report:
        lines.append(f"Threshold: {report['threshold']:g}")
    if "candidates_per_sentence" in report:
        lines.append(f"Candidates per sentence: {report['candidates_per_sentence']:.2f}")
    if report.get("max_span_length"):
        lines.append(f"Span limit: {report['max_span_length']} words")
    for reason, count in report.get("out_of_reach", {}).items():
        if count:
            lines.append(f"Gold entities out of reach, {reason.replace('_', ' ')}: {count}")
    if report["discontinuous"]:
        lines.append(f"Discontinuous gold entities, left out: {report['discontinuous']}")
    return lines


def _row(name: str, scores: Mapping[str, Any]) -> list[str]:
    shares = [f"{100 * scores[key]:.2f}" for key in ("precision", "recall", "f1")]
    return [name, *shares, *(str(scores[key]) for key in ("gold", "predicted", "correct"))]
