"""The choices, beyond its config, that a run must keep for its checkpoints to fit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    """A new run has the defaults. A migration gives an earlier release's run what it began with.

    Add a rule only for a change that alters a run's held-out split, its fingerprints or the shapes
    of its weights.
    """

    same_release: bool = True  # If not, the defaults may have changed since it began.
    stable_split: bool = True  # Documents are held out by their text, not by a shuffle.
    heads: bool = True  # Head words are part of a corpus's fingerprint.
    combinations: bool = True  # Several labels on one span are a class of their own.
    text: bool = True  # The vocabulary is read by the `TextRules` of the data.
    layout: bool = True  # Training text is cut at its lines and cells, and perhaps into letters.

    text_by_share: bool = True  # No single entity changes a text rule.
    span_floor: bool = True  # The span limit is at least the start's, and `LEAST_SPAN_LIMIT`.
    # Training is in an order of its own, lacks scored sentences, and infers what files cover.
    guarded_splits: bool = True
