"""The content of a report's tables, which the terminal, the HTML page and a card all show."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nner_jax.scoring.intervals import binomial_intervals
from nner_jax.scoring.scorer import Report
from nner_jax.scoring.tallies import Counts

HEADINGS = ("", "precision", "recall", "F1", "95% CI", "gold", "predicted", "correct")
_GROUP_NAMES = {"one": "one word", "several": "several words"}
_LONGEST_SHOWN = 10
_WIDEST_USEFUL = 0.2  # Of an interval.


def score_sections(report: Report) -> list[list[list[str]]]:
    """Groups of rows under `HEADINGS`."""
    by_words = {_GROUP_NAMES[name]: scores for name, scores in report["by_words"].items()}
    sections = [
        {"all": report},
        report["by_label"],
        report["by_nesting"] | by_words,
        report.get("by_training", {}),
        _lengths(report["by_length"]),
        {"overlaps": report["partial"], "starts": report["start"], "ends": report["end"]},
        {"links": report["links"]} if "links" in report else {},
    ]
    return [
        [_row(name, scores) for name, scores in section.items()] for section in sections if section
    ]


def remarks(report: Report) -> list[str]:
    """The lines under the table."""
    lines = [f"Macro F1: {100 * report['macro_f1']:.2f}"]
    if np.ptp(report["f1_interval"]) > _WIDEST_USEFUL:
        lines.append(
            "This is too little gold to tell how good the predictions are. Annotate more, or "
            "train with --config.data.folds=5, which scores every document"
        )
    if left_out := report.get("left_out"):
        counts = (f"{count} of the {side}" for side, count in left_out.items())
        lines.append(f"Documents left out, as only one side has them: {', '.join(counts)}")
    if "threshold" in report:
        lines.append(f"Threshold: {report['threshold']:g}")
    if "candidates_per_sentence" in report:
        lines.append(f"Candidates per sentence: {report['candidates_per_sentence']:.2f}")
    if report.get("max_span_length"):
        lines.append(f"Span limit: {report['max_span_length']} words")
    for reason, count in report.get("out_of_reach", {}).items():
        if count:
            lines.append(f"Gold entities out of reach, {reason.replace('_', ' ')}: {count}")
    if other := report.get("baseline"):
        low, high = (100 * edge for edge in other["difference_interval"])
        lines.append(
            f"Baseline: F1 {100 * other['f1']:.2f} ({interval(other)}). Difference: "
            f"{100 * other['difference']:+.2f} ({low:+.2f} to {high:+.2f}), "
            f"p = {other['p_value']:.2g}"
        )
    if links := report.get("links"):
        lines.append(f"Right id, among the found entities that have one: {links['accuracy']:.1%}")
    if heads := report.get("heads"):
        for name, scores in {"": heads, " of several words": heads["several_words"]}.items():
            lines.append(
                f"Right head, among {scores['entities']} found entities{name}: "
                f"{scores['accuracy']:.1%} (the last word: {scores['last_word']:.1%})"
            )
    if "unscored_labels" in report:
        lines.append(f"Not scored, as the gold marks none: {', '.join(report['unscored_labels'])}")
    if (leaks := report.get("leaks")) and (leaks["in_training"] or leaks["in_earlier_models"]):
        lines.append(
            f"Of {leaks['sentences']} sentences, {leaks['in_training']} are also in training, and "
            f"{leaks['in_earlier_models']} were in that of init_from or a teacher"
        )
    if report["discontinuous"]:
        lines.append(f"Discontinuous gold entities, counted as missed: {report['discontinuous']}")
    return lines


def interval(scores: Mapping[str, Any]) -> str:
    return "-".join(f"{100 * edge:.1f}" for edge in scores["f1_interval"])


def _lengths(by_length: Report) -> Report:
    """The rows by length in words. Long entities share one."""
    rows = {}
    long = Counts()
    for length, scores in by_length.items():
        if int(length) <= _LONGEST_SHOWN:
            rows[f"length {length}"] = scores
        else:
            long.gold += scores["gold"]
            long.predicted += scores["predicted"]
            long.correct += scores["correct"]
    if total := long.gold + long.predicted:
        (edges,) = binomial_intervals(np.array([float(long.correct)]), np.array([float(total)]))
        rows[f"length over {_LONGEST_SHOWN}"] = long.scores() | {"f1_interval": edges}
    return rows


def _row(name: str, scores: Mapping[str, Any]) -> list[str]:
    shares = [f"{100 * scores[key]:.2f}" for key in ("precision", "recall", "f1")]
    counts = [str(scores[key]) for key in ("gold", "predicted", "correct")]
    return [name, *shares, interval(scores), *counts]
