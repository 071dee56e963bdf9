"""Helpers that need JAX."""

import jax
import numpy as np

import nner_jax
from nner_jax.batching.targets import Targets
from nner_jax.config.loading import resolve
from nner_jax.devices.mesh import mesh_of, place_batch
from nner_jax.pipeline.model import Model, pipeline_of
from nner_jax.pipeline.running import Pipeline
from nner_jax.sources.annotations import Annotations
from nner_jax.training.experiment import Experiment
from nner_jax.training.step import Stepper
from tests.helpers import documents


def first_outcome(config, overrides):
    experiment = Experiment(resolve(config, overrides), [Annotations(documents())])
    mesh = mesh_of(jax.devices())
    stepper = Stepper(experiment, mesh)
    batch = place_batch(
        experiment.examples, experiment.batch(0)[1].padded(stepper.row_multiple), mesh
    )
    return stepper.step(stepper.initial_state(), batch, np.int32(0), np.zeros(1, bool))[1]


def dense(spans, width):
    """Scored spans as a table of probabilities by row, first word, length and label."""
    first, last, probabilities = map(np.asarray, spans[:3])
    table = np.zeros((len(first), width, width, probabilities.shape[-1]))
    np.add.at(table, (np.arange(len(first))[:, None], first, last - first), probabilities)
    return table


def random_targets(random, rows, width, labels, count=4):
    """Soft targets, of which the first two share a span and the last is padding."""
    first, last = np.sort(random.integers(0, width, (2, rows, count)), axis=0)
    first[:, 1], last[:, 1] = first[:, 0], last[:, 0]
    weight = random.random((rows, count)).astype(np.float32) / count
    weight[:, -1] = 0
    return Targets(first, last, random.integers(1, labels + 1, (rows, count)), weight, first, last)


def predictor_of(model):
    """The first network of a model, which may be given by its name."""
    if not isinstance(model, Model):
        model = nner_jax.load(model)
    return pipeline_of(model).predictors[0]


def model_of(predictor):
    return Model(Pipeline.of([predictor]))
