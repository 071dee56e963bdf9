"""Trained models that label the plain text, as a source."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import jax
from etils import epath

from nner_jax.batching import Labels
from nner_jax.batching.targets import SoftLabels
from nner_jax.config import Config
from nner_jax.config.entries import listed, source_names
from nner_jax.config.schema import Entry
from nner_jax.core.coverage import Coverage
from nner_jax.core.document import Document, Span
from nner_jax.core.errors import InputError
from nner_jax.core.overlaps import loosest
from nner_jax.corpora import names_source
from nner_jax.devices import hosts
from nner_jax.inference import load_predictors
from nner_jax.inference.candidates import CandidateSpan
from nner_jax.pipeline import Pipeline
from nner_jax.scoring.seen import Seen
from nner_jax.sources.labelled_text import LabelledText
from nner_jax.sources.plain_text import PlainText, read_shard, write_shard
from nner_jax.storage.input_models import InputModel
from nner_jax.storage.locating import names_model
from nner_jax.system.progress import counted

log = logging.getLogger(__name__)

LEAST_PROBABILITY = 0.02


class TeacherLabels(LabelledText):
    """The plain text, with the soft labels of the models in `teacher`."""

    kind = "teacher"

    def __init__(
        self,
        models: Sequence[InputModel],
        text: PlainText,
        config: Config,
        annotated: Collection[str],
    ) -> None:
        """A teacher that takes labels by name gets those of its entry, or else the `annotated`."""
        super().__init__(text)
        self.name = f"{', '.join(model.name for model in models)} (teacher)"
        asked = _asked_labels(config)
        self._teachers = [_teacher(model, asked.get(model.name), annotated) for model in models]
        self.fingerprint = json.dumps(asked) if asked else ""
        labels = {label for teacher in self._teachers for label in teacher.labels}
        predictors = [teacher.predictors[0] for teacher in self._teachers]
        self.labels = Labels(tuple(sorted(labels)), predictors[0].labels.combinations)
        self.complete = self.labels.names
        self.seen = Seen.by_any(predictor.seen for predictor in predictors)
        self.overlap = loosest(predictor.overlap for predictor in predictors)
        self.threshold = predictors[0].threshold
        self.abbreviations = predictors[0].abbreviations
        self.one_label = predictors[0].one_label

    def follow(self, annotated: Collection[str]) -> None:
        """Annotations that share a label with a teacher choose which of its labels are learned."""
        learned = set(annotated)
        for teacher in self._teachers:
            if set(annotated).isdisjoint(teacher.labels):
                learned.update(teacher.labels)
        if others := [label for label in self.labels.names if label not in learned]:
            remedy = 'unless data.train lists its own under "labels"'
            log.info("The teacher's labels that are not learned, %s: %s", remedy, ", ".join(others))
        self.labels = Labels(tuple(label for label in self.labels.names if label in learned))

    def soft_labels(self, shard: int) -> SoftLabels:
        return list(read_shard(self._labels_path(shard)))

    def prepare(self) -> None:
        """Fills the workdir with the labels that it lacks. The hosts share the work."""
        shards = range(jax.process_index(), self.text.shard_count(), jax.process_count())
        missing = [shard for shard in shards if not self._labels_path(shard).exists()]
        if missing:
            log.info("%s labels the plain text", self.name)
        for shard in counted(missing, "shards", len(missing)):
            soft_labels = mean_probabilities(self._teachers, self.documents(shard))
            write_shard(self._labels_path(shard), soft_labels)
        hosts.wait_for_all()

    def _labels_path(self, shard: int) -> epath.Path:
        return self.text.folder / f"{shard}.{self.kind}.json.gz"


def teaching_models(config: Config) -> list[str]:
    """The entries of `teacher` that are no files of predictions."""
    names = []
    for entry in listed(config.teacher):
        if isinstance(entry, str) and (names_model(entry) or not names_source(entry)):
            names.append(entry)
        elif isinstance(entry, Entry):
            names += filter(names_model, source_names(entry.path))
    return names


def _asked_labels(config: Config) -> dict[str, tuple[str, ...]]:
    """The labels of each model that is given as a mapping."""
    asked = {}
    for entry in listed(config.teacher):
        for name in (
            filter(names_model, source_names(entry.path)) if isinstance(entry, Entry) else ()
        ):
            assert isinstance(entry, Entry)
            if entry.coverage != Coverage(labels=entry.coverage.labels) or entry.path != name:
                raise InputError(
                    f'config: a mapping for the teacher {name} takes only "path" and "labels".'
                )
            asked[name] = entry.coverage.labels
    return asked


def _teacher(
    model: InputModel, asked: Sequence[str] | None, annotated: Collection[str]
) -> Pipeline:
    pipeline = Pipeline.of(load_predictors(model.folder))
    if asked is not None and not pipeline.takes_labels:
        raise InputError(
            "config: teacher takes a mapping for a file of predictions or for `any`, and not for a "
            "model with labels of its own. Run `predict` with the model, and give its output."
        )
    return pipeline.looking_for(asked or annotated)


def mean_probabilities(teachers: Sequence[Pipeline], documents: Sequence[Document]) -> SoftLabels:
    """The probability of each span's classes, as the mean over the teachers that have them."""
    votes = Counter(label for teacher in teachers for label in teacher.labels)
    # For each document: by start, end and the labels of a class.
    means: list[dict[tuple[int, int, tuple[str, ...]], float]] = [
        defaultdict(float) for _ in documents
    ]
    for network in (network for teacher in teachers for network in teacher.networks):
        predictor = network.predictor
        classes = [
            tuple(label for label in labels if label in network.labels)
            for labels in predictor.labels.classes
        ]
        found = predictor.run(predictor.examples(documents), LEAST_PROBABILITY)
        for mean, spans in zip(means, found.by_class(), strict=True):
            if predictor.was_told_labels:
                spans = _narrowest(spans, predictor.threshold)
            for span in spans:
                if labels := classes[span.column]:
                    mean[span.start, span.end, labels] += span.score / votes[labels[0]]
    return [[(*key, round(score, 3)) for key, score in mean.items()] for mean in means]


def _narrowest(spans: Sequence[CandidateSpan], threshold: float) -> list[CandidateSpan]:
    """The label that prediction gives each span. The wider one scores higher, and would win."""
    chosen: dict[Span, CandidateSpan] = {}
    for span in sorted(spans, key=lambda span: -span.score):
        if (span.start, span.end) not in chosen or span.score > threshold:
            chosen[span.start, span.end] = span
    return list(chosen.values())
