"""Our side of the benchmarks: a real config, trained through the product's own step."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any
from unittest import mock

import jax
import numpy as np

from benchmarks.timing import Work, alternate
from nner_jax import Document
from nner_jax.batching import Batch, Rows
from nner_jax.config import resolve
from nner_jax.devices.mesh import mesh_of, place_batch
from nner_jax.devices.platform import Platform
from nner_jax.evaluation.judging import score
from nner_jax.inference import Predictor, load_predictors
from nner_jax.nn.heads import ScoredSpans
from nner_jax.pipeline import Options, Pipeline
from nner_jax.pipeline.model import Model
from nner_jax.sources.annotations import Annotations
from nner_jax.storage.locating import locate
from nner_jax.text import count_words
from nner_jax.training.experiment import Experiment
from nner_jax.training.step import Stepper


class Trainee:
    """Trains for one epoch in all, which is enough to predict a realistic number of entities."""

    def __init__(
        self, config: str, documents: Sequence[Document], precision: str = "float32"
    ) -> None:
        overrides = {"train.epochs": 1, "encoder.precision": precision}
        self._experiment = Experiment(resolve(config, overrides), [Annotations(documents)])
        self._mesh = mesh_of(jax.devices()[:1])
        self._stepper = Stepper(self._experiment, self._mesh)
        self._state = self._stepper.initial_state()
        self._step = 0

    def train(self, steps: int) -> int:
        """Builds batches and takes steps; returns the number of words."""
        batches = map(self._experiment.batch, range(self._step, self._step + steps))
        self._step += steps
        return self._take(rows for _, rows in batches)

    def compile(self) -> None:
        one_of_each_width = {rows.width: rows for rows in self._experiment.plan.batches()}
        self._take(one_of_each_width.values())

    def _take(self, batches: Iterable[Rows]) -> int:
        examples = self._experiment.examples
        words = 0
        for rows in batches:
            batch = place_batch(examples, rows, self._mesh)
            self._state, _ = self._stepper.step(self._state, batch, np.int32(0), np.zeros(1, bool))
            words += sum(examples.passages.slots[row].sum() for row in rows.passages if row)
        jax.block_until_ready(self._state)
        return int(words)

    def finish_epoch(self, threshold: float) -> Predictor:
        self.train(max(0, self._experiment.total_steps - self._step))
        variables = jax.tree.map(jax.numpy.copy, self._state.variables)
        return self._experiment.predictor(variables, threshold, self._mesh)


def in_precision(predictor: Predictor, precision: str) -> Predictor:
    encoder = predictor.network.encoder
    encoder = encoder.clone(config=dataclasses.replace(encoder.config, precision=precision))
    return dataclasses.replace(predictor, network=predictor.network.clone(encoder=encoder))


def predicting(predictor: Predictor, texts: Sequence[str | Document], **options: float) -> Work:
    words = sum(count_words(text if isinstance(text, str) else text.text) for text in texts)

    def work() -> int:
        # A copy has an empty cache of words, as if the text were new.
        Model(Pipeline.of([dataclasses.replace(predictor)])).predict(texts, **options)
        return words

    return work


class _Idle(Predictor):
    """Is fed as an accelerator is, and finds an entity at every twelfth word at no cost."""

    platform = Platform(is_cpu=False, prediction_slots=8192)

    def launch(self, batch: Batch, *_: object) -> ScoredSpans:
        segments = np.asarray(batch.segments)
        first = np.broadcast_to(np.arange(segments.shape[1]), segments.shape)
        probabilities = np.zeros((*segments.shape, len(self.labels.classes)), np.float32)
        probabilities[:, ::12, 0] = np.where(segments[:, ::12] > 0, 0.9, 0)
        return ScoredSpans(first, first, probabilities, np.zeros(len(segments), int))


def host_alone(texts: Sequence[str], rounds: int) -> dict[str, Any]:
    """Words a second from strings to documents: in one process, and with one more to tokenise."""
    english = predictor_of("english")
    values = {field.name: getattr(english, field.name) for field in dataclasses.fields(english)}
    pipeline = Pipeline.of([_Idle(**values)])
    words = sum(map(count_words, texts))

    def work(workers: int) -> int:
        for _ in pipeline.stream(map(Document, texts), Options(), workers):
            pass  # The time that it takes is all that counts.
        return words

    return alternate({"with_a_worker": lambda: work(1), "alone": lambda: work(0)}, rounds)


def scores_by_precision(gold: Sequence[Document]) -> dict[str, float]:
    """`genia`'s F1 on this CPU, and by an accelerator's path with every factor in bfloat16."""

    def f1_of(predictor: Predictor) -> float:
        return score(Pipeline.of([predictor]), gold)["f1"]

    genia = predictor_of("genia")
    scores = {name: f1_of(in_precision(genia, name)) for name in ("float32", "auto", "bfloat16")}
    as_on_a_tpu = Platform(is_cpu=False, exact=False, half=True)
    rounded = functools.partial(jax.default_matmul_precision, "BF16_BF16_F32")
    with (
        mock.patch.object(Platform, "of", return_value=as_on_a_tpu),
        mock.patch.object(Platform, "tracing", side_effect=rounded),
    ):
        return scores | {"tpu": f1_of(predictor_of("genia"))}


def predictor_of(name: str) -> Predictor:
    return load_predictors(locate(name))[0]
