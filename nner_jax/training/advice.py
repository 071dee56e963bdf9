"""What a user should know about a run: the likely cause of a poor score, and a better start."""

import json
import logging
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nner_jax import model_folder
from nner_jax.batching import split_documents
from nner_jax.config import Config, DataConfig
from nner_jax.config.entries import listed, sources_to_save
from nner_jax.config.schema import Entry
from nner_jax.corpora import read_source
from nner_jax.document import Document
from nner_jax.inference import Model, Predictor
from nner_jax.marking import COMPLETE, marking_of
from nner_jax.reports.tables import interval
from nner_jax.scoring import Report
from nner_jax.scoring.seen import hash_sentences
from nner_jax.training.holdout import Sides
from nner_jax.training.selection import is_small
from nner_jax.training.sources import Source
from nner_jax.training.splits import Splits, reading_of

FEW_EXAMPLES = 20
EXPECTED = 4  # Entities. Chance leaves a file without any of so many once in fifty times.
SMALL_CORPUS = 100_000  # Characters: about 700 sentences.
NEAR_ZERO = 0.1
_SAMPLE = 200  # Training documents.
# A text counts as such if this share of its words is among so many of genia's first.
_BIOMEDICAL, _ENGLISH = (0.74, 5000), (0.6, 40_000)
_UNREACHABLE = {
    "inside_word": "start or end inside a word. Check the offsets with `nner-jax inspect`",
    "unseen_label": "have a label that the training data lacks. Compare the labels' spelling",
    "beyond_span_limit": "are longer than the span limit. Raise head.max_span_length",
    "across_sentences": 'cross a sentence break. Give the documents their "sentences"',
}
log = logging.getLogger(__name__)

_PLACES = {"in_training": "the training data", "in_earlier_models": "a teacher or init_from"}


def uncovered_labels(config: DataConfig) -> Iterator[str]:
    """Where a file lacks a label that it would have at the rate of another."""
    entries = [x if isinstance(x, Entry) else Entry(x, COMPLETE) for x in listed(config.train)]
    entries = [x for x in entries if isinstance(x.path, str) and x.path != "-"]
    counts, sizes = [], []
    for entry in entries if entries[1:] else ():
        folders = config.corpus_dir, config.split_lists
        own = read_source(str(entry.path), reading_of(config), *folders)
        documents = list(map(entry.marking.relabelled, own))
        counts.append(Counter(entity.label for each in documents for entity in each.entities))
        sizes.append(sum(len(document.text) for document in documents))
    for entry, found, size in zip(entries, counts, sizes, strict=False):
        absent = {
            label
            for other, other_size in zip(counts, sizes, strict=True)
            for label, count in other.items()
            if min(count, count * size / other_size) >= EXPECTED and not found[label]
        }
        absent = set(filter(entry.marking.covers, absent))
        if found and absent and not entry.marking.labels:
            mapping = sources_to_save((entry,))[0] | {"labels": sorted(found)}
            yield (
                f"{entry.path} has no {', '.join(sorted(absent))}, which other files often have, "
                "so it teaches that its text holds none. If they are only unmarked, give it as "
                f"--config.data.train={shlex.quote(json.dumps(mapping, ensure_ascii=False))}"
            )


def before_training(splits: Splits, others: Sequence[Source], config: DataConfig) -> Iterator[str]:
    yield from uncovered_labels(config)
    if any(marking_of(document).partial is True for document in (*splits.dev, *splits.test)):
        yield "Partial gold counts an unmarked entity as a mistake, so its precision is too low."
    taught = {label for source in others for label in source.labels.names}
    counts = Counter(entity.label for document in splits.train for entity in document.entities)
    counts.update({e.label: 0 for document in splits.dev for e in document.entities})
    counts = Counter({label: n for label, n in counts.items() if label not in taught})
    if rare := [f"{label} ({n})" for label, n in sorted(counts.items()) if n < FEW_EXAMPLES]:
        yield (
            f"Labels with under {FEW_EXAMPLES} training examples will seldom be found: "
            f"{', '.join(rare)}. Annotate more of them, or merge them into others."
        )


def after_training(
    config: Config, splits: Splits, model: Model, dev: Report | None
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


def _cause(train: Sequence[Document], model: Model, dev: Report) -> str:
    reason, count = max(dev["out_of_reach"].items(), key=lambda item: item[1])
    if 2 * count > dev["gold"]:
        return f"{count} of its {dev['gold']} entities {_UNREACHABLE[reason]}"
    fit = model.score([document for document in train if document.entities][:_SAMPLE])["f1"]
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
    path = model_folder.BUNDLED_MODELS / "genia" / model_folder.DESCRIPTION
    known, words = json.loads(path.read_bytes())["lexicon"]["words"], split_documents(train)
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


def count_leaks(
    splits: Splits, folds: Sequence[Sides], earlier: Sequence[Source | Predictor]
) -> dict[str, Report]:
    """The field that each split's report gets. It warns too."""
    before = np.concatenate([np.zeros(0, np.uint64), *(each.sentences for each in earlier)])
    dev: Sequence[Any] = folds or [(splits.train, splits.dev)]
    reports = {}
    for name, pairs in {"dev": dev, "test": [(splits.train, splits.test)]}.items():
        counts = dict.fromkeys(["sentences", *_PLACES], 0)
        for train, held in (pair for pair in pairs if pair[1]):
            own = hash_sentences(held)
            counts["sentences"] += len(own)
            for key, known in zip(_PLACES, (hash_sentences(train), before), strict=True):
                counts[key] += int(np.isin(own, known).sum())
        for key, place in _PLACES.items():
            if counts[key]:
                share = f"{counts[key]} of the {counts['sentences']} sentences of {name}"
                log.warning("%s are known from %s, which flatters its score.", share, place)
        reports[name] = {"leaks": counts}
    return reports
