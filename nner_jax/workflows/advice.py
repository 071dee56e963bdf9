"""What a user should know about a run: the likely cause of a poor score, and a better start."""

import json
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from nner_jax.config import Config, DataConfig
from nner_jax.config.entries import entry_to_save, listed
from nner_jax.config.schema import Entry
from nner_jax.core.coverage import COMPLETE, is_partial
from nner_jax.core.document import Document, labels_in
from nner_jax.corpora import read_source
from nner_jax.evaluation.judging import score
from nner_jax.pipeline import Pipeline
from nner_jax.scoring import Report
from nner_jax.scoring.tables import interval
from nner_jax.sources.base import Source
from nner_jax.sources.splits import Splits, reading_of
from nner_jax.storage.locating import BUNDLED_MODELS
from nner_jax.storage.model_folder import DESCRIPTION
from nner_jax.text import split_documents
from nner_jax.training.selection import is_small

FEW_EXAMPLES = 20
EXPECTED = 4  # Entities. Chance leaves a file without any of so many once in fifty times.
SMALL_CORPUS = 100_000  # Characters: about 700 sentences.
NEAR_ZERO = 0.1
_SAMPLE = 200  # Training documents.
# A text counts as such if this share of its words is among so many of genia's first.
_BIOMEDICAL = (0.74, 5000)
_ENGLISH = (0.6, 40_000)
_UNREACHABLE = {
    "inside_word": "start or end inside a word. Check the offsets with `nner-jax inspect`",
    "unseen_label": "have a label that the training data lacks. Compare the labels' spelling",
    "beyond_span_limit": "are longer than the span limit. Raise head.max_span_length",
    "across_sentences": 'cross a sentence break. Give the documents their "sentences"',
}


def uncovered_labels(config: DataConfig) -> Iterator[str]:
    """A line for each file that lacks a label which it would have at the rate of another."""
    given = listed(config.train)
    entries = [Entry(entry, COMPLETE) if isinstance(entry, str) else entry for entry in given]
    files = [
        entry
        for entry in entries
        if isinstance(entry, Entry) and isinstance(entry.path, str) and entry.path != "-"
    ]
    if len(files) < 2:
        return
    counts = []
    sizes = []
    for entry in files:
        as_read = read_source(
            str(entry.path), reading_of(config), config.corpus_dir, config.split_lists
        )
        documents = list(map(entry.coverage.relabelled, as_read))
        counts.append(
            Counter(entity.label for document in documents for entity in document.entities)
        )
        sizes.append(sum(len(document.text) for document in documents))
    for entry, found, size in zip(files, counts, sizes, strict=True):
        absent = {
            label
            for other, other_size in zip(counts, sizes, strict=True)
            for label, count in other.items()
            if min(count, count * size / other_size) >= EXPECTED and not found[label]
        }
        absent = set(filter(entry.coverage.covers, absent))
        if found and absent and not entry.coverage.labels:
            mapping = entry_to_save(entry) | {"labels": sorted(found)}
            yield (
                f"{entry.path} has no {', '.join(sorted(absent))}, which other files often have, "
                "so it teaches that its text holds none. If they are only unmarked, give it as "
                f"--config.data.train={shlex.quote(json.dumps(mapping, ensure_ascii=False))}"
            )


def before_training(splits: Splits, others: Sequence[Source], config: DataConfig) -> Iterator[str]:
    yield from uncovered_labels(config)
    if any(map(is_partial, [*splits.dev, *splits.test])):
        yield "Partial gold counts an unmarked entity as a mistake, so its precision is too low."
    taught = {label for source in others for label in source.labels.names}
    counts = Counter(entity.label for document in splits.train for entity in document.entities)
    labels = sorted((labels_in(splits.dev) | set(counts)) - taught)
    if rare := [f"{label} ({counts[label]})" for label in labels if counts[label] < FEW_EXAMPLES]:
        yield (
            f"Labels with under {FEW_EXAMPLES} training examples will seldom be found: "
            f"{', '.join(rare)}. Annotate more of them, or merge them into others."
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
    small = sum(len(document.text) for document in splits.train) < SMALL_CORPUS
    if splits.train and small and config.encoder.kind == "lstm" and not config.init_from:
        yield f"On so little data a pretrained start does better: {_better_start(splits.train)}."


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


def _better_start(train: Sequence[Document]) -> str:
    known = json.loads((BUNDLED_MODELS / "genia" / DESCRIPTION).read_bytes())["lexicon"]["words"]
    words = split_documents(train)
    spelled = [words.spellings[form].lower() for form in words.forms]
    spelled = [word for word in spelled if word.isalpha()]

    def has(share: float, count: int) -> bool:
        return sum(map(set(known[:count]).__contains__, spelled)) > share * len(spelled)

    transformer = "--config=custom_transformer"
    if has(*_BIOMEDICAL):
        return f"--config.init_from=biomedical or --config.init_from=genia, or else {transformer}"
    if has(*_ENGLISH):
        return f"--config.init_from=english, or else {transformer}"
    return f"{transformer} --config.encoder.model=NAME, with a hub model of the text's language"
