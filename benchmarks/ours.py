"""Our side of the benchmarks: a real config, trained through the product's own step."""

import dataclasses
from collections.abc import Iterable, Sequence

import jax
import numpy as np

from benchmarks.timing import Work
from nner_jax import Document
from nner_jax.batching import Rows
from nner_jax.config import resolve
from nner_jax.devices import mesh_of, place_batch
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
