"""Our side of the benchmarks: a real config, trained through the product's own step."""

import dataclasses
import functools
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any
from unittest import mock

import jax
import numpy as np

import nner_jax
from benchmarks.timing import Work, alternate
from nner_jax import Document
from nner_jax.batching import Batch, Rows
from nner_jax.config import resolve
from nner_jax.config.validation import Decoding
from nner_jax.devices import Platform, mesh_of, place_batch
from nner_jax.heads import ScoredSpans
from nner_jax.inference import Model, Predictor
from nner_jax.text import count_words
from nner_jax.training.annotations import Annotations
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
        self._step += steps
        return self._take(
            self._experiment.batch(x)[1] for x in range(self._step - steps, self._step)
        )

    def compile(self) -> None:
        self._take({rows.width: rows for rows in self._experiment.plan.batches()}.values())

    def _take(self, batches: Iterable[Rows]) -> int:
        examples, words = self._experiment.examples, 0
        for rows in batches:
            batch = place_batch(examples, rows, self._mesh)
            self._state, _ = self._stepper.step(self._state, batch, np.int32(0), np.zeros(1, bool))
            words += sum(examples.passages.slots[row].sum() for row in rows.passages if row)
        jax.block_until_ready(self._state)
        return int(words)

    def finish_epoch(self, threshold: float) -> Model:
        experiment = self._experiment
        self.train(max(0, experiment.total_steps - self._step))
        variables = jax.tree.map(jax.numpy.copy, self._state.variables)
        return Model(experiment.predictor(variables, threshold, self._mesh))


def in_precision(predictor: Predictor, precision: str) -> Predictor:
    encoder = predictor.network.encoder
    encoder = encoder.clone(config=dataclasses.replace(encoder.config, precision=precision))
    return dataclasses.replace(predictor, network=predictor.network.clone(encoder=encoder))


def predicting(model: Model, texts: Sequence[str | Document], **options: float) -> Work:
    words = sum(count_words(text if isinstance(text, str) else text.text) for text in texts)

    def work() -> int:
        # A copy has an empty cache of words, as if the text were new.
        Model(dataclasses.replace(model.predictor)).predict(texts, **options)
        return words

    return work


class _Idle(Predictor):
    """Is fed as an accelerator is, and finds an entity at every twelfth word at no cost."""

    platform = Platform(is_cpu=False, prediction_slots=8192)

    def launch(self, batch: Batch, *_: object) -> ScoredSpans:
        segments = np.asarray(batch.segments)
        first = np.broadcast_to(np.arange(segments.shape[1]), segments.shape)
        probabilities = np.zeros((*segments.shape, len(self.labels.classes)), np.float32)
        probabilities[:, ::12, 0] = 0.9 * (segments[:, ::12] > 0)
        return ScoredSpans(first, first, probabilities, np.zeros(len(segments), int))


def host_alone(texts: Sequence[str], rounds: int) -> dict[str, Any]:
    """Words a second from strings to documents: in one process, and with one more to tokenise."""
    own = nner_jax.load("english").predictor
    model = Model(_Idle(*(getattr(own, field.name) for field in dataclasses.fields(own))))
    words = sum(map(count_words, texts))

    def work(workers: int) -> int:
        deque(model.find(texts, Decoding(), None, workers), 0)
        return words

    return alternate({"with_a_worker": lambda: work(1), "alone": lambda: work(0)}, rounds)


def scores_by_precision(gold: Sequence[Document]) -> dict[str, float]:
    """`genia`'s F1 on this CPU, and by an accelerator's path with every factor in bfloat16."""
    own, names = nner_jax.load().predictor, ("float32", "auto", "bfloat16")
    scores = {name: Model(in_precision(own, name)).score(gold)["f1"] for name in names}
    as_on_a_tpu = Platform(is_cpu=False, exact=False, half=True)
    rounded = functools.partial(jax.default_matmul_precision, "BF16_BF16_F32")
    with (
        mock.patch.object(Platform, "of", return_value=as_on_a_tpu),
        mock.patch.object(Platform, "tracing", side_effect=rounded),
    ):
        return scores | {"tpu": nner_jax.load().score(gold)["f1"]}
