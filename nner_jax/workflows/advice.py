"""What a user should know about a run: what its data lacks, and why a score is poor."""

from collections import Counter
from collections.abc import Iterator, Sequence

from nner_jax.config import Config
from nner_jax.core.coverage import is_partial
from nner_jax.core.document import Document, labels_in
from nner_jax.core.errors import first_few
from nner_jax.evaluation.judging import score
from nner_jax.pipeline import Pipeline
from nner_jax.scoring import Report
from nner_jax.scoring.tables import interval
from nner_jax.sources.base import Source
from nner_jax.sources.splits import Splits
from nner_jax.training.selection import is_small

FEW_EXAMPLES = 20
NEAR_ZERO = 0.1
_SAMPLE = 200  # Training documents.
_UNREACHABLE = {
    "inside_word": "start or end inside a word. Check the offsets with `nner-jax inspect`",
    "unseen_label": "have a label that the training data lacks. Compare the labels' spelling",
    "beyond_span_limit": "are longer than the span limit. Raise head.max_span_length",
    "across_sentences": 'cross a sentence break. Give the documents their "sentences"',
}


def before_training(splits: Splits, others: Sequence[Source]) -> Iterator[str]:
    if any(map(is_partial, [*splits.dev, *splits.test])):
        yield "Partial gold counts an unmarked entity as a mistake, so its precision is too low."
    taught = {label for source in others for label in source.labels.names}
    counts = Counter(entity.label for document in splits.train for entity in document.entities)
    labels = sorted((labels_in(splits.dev) | set(counts)) - taught)
    if rare := [f"{label} ({counts[label]})" for label in labels if counts[label] < FEW_EXAMPLES]:
        yield (
            f"Labels with under {FEW_EXAMPLES} training examples will seldom be found: "
            f"{first_few(rare)}. Annotate more of them, or merge them into others."
        )


def after_training(
    config: Config, splits: Splits, model: Pipeline, dev: Report | None
) -> Iterator[str]:
    if not dev:
        yield "Nothing was scored on dev. To know how good the model is, annotate some data.dev."
        return
    if splits.train and dev["f1"] < NEAR_ZERO and getattr(config.head, "tasks", "") != "boundaries":
        yield f"Dev F1 is near zero. {_cause(splits.train, model, dev)}."
    if splits.dev and is_small(splits.dev):
        yield (
            f"Dev has only {dev['gold']} entities, too few to judge by: F1 on new text may lie "
            f"anywhere in {interval(dev)}. --config.data.folds=5 scores and trains on everything."
        )


def _cause(train: Sequence[Document], model: Pipeline, dev: Report) -> str:
    reason, count = max(dev["out_of_reach"].items(), key=lambda item: item[1])
    if 2 * count > dev["gold"]:
        return f"{count} of its {dev['gold']} entities {_UNREACHABLE[reason]}"
    annotated = [document for document in train if document.entities]
    fit = score(model, annotated[:_SAMPLE])["f1"]
    if fit < 0.5:
        return (
            f"The model has not learned its training data either (F1 {100 * fit:.0f}). Raise "
            "train.epochs or train.max_steps; if the loss did not fall, lower train.learning_rate; "
            "and check that every mention is annotated"
        )
    return (
        f"The model knows its training data (F1 {100 * fit:.0f}), so that is too small, or dev is "
        "other text or annotated by other rules"
    )
