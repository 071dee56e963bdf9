import dataclasses
import gc
import weakref

import flax.linen as nn
import jax.numpy as jnp
import pytest

import nner_jax
from nner_jax.inference.predictor import predict_step
from nner_jax.nn.heads.base import Head
from nner_jax.nn.heads.spans import best_spans
from tests.networks import model_of, predictor_of


class EverySpan(Head):
    @nn.compact
    def spans(self, vectors, batch, threshold, capacity):
        table = jnp.full((*batch.segments.shape, 3, 1), 0.9) * jnp.eye(3)[0]
        return best_spans(table, batch.segments, threshold, capacity)


@pytest.fixture(scope="module")
def model(trained):
    return nner_jax.load(trained / "model")


def test_no_span_is_lost_or_doubled_at_a_seam(model):
    network = predictor_of(model).network.clone(head=EverySpan(None, 3))
    finds_all = model_of(dataclasses.replace(predictor_of(model), network=network))
    (found,) = finds_all.predict("a " * 1500, threshold=0.5, overlap="any")
    expected = [(2 * i, 2 * (i + n) - 1) for i in range(1500) for n in (3, 2, 1) if i + n <= 1500]
    assert [(entity.start, entity.end) for entity in found.entities] == expected


def test_a_small_input_gets_a_small_batch(model, monkeypatch):
    shapes = []

    def recorded(network, mesh, capacity, variables, batch, threshold, parse):
        shapes.append(batch.segments.shape)
        return predict_step(network, mesh, capacity, variables, batch, threshold)

    monkeypatch.setattr("nner_jax.inference.predictor.predict_step", recorded)
    wide = dataclasses.replace(predictor_of(model), row_length=512)
    model_of(wide).predict("a")
    assert shapes == [(1, 512)]


def test_a_discarded_model_is_freed(trained):
    model = nner_jax.load(trained)
    model.predict("a")
    vocabulary = weakref.ref(predictor_of(model).network.encoder.lexicon)
    del model
    gc.collect()
    assert vocabulary() is None
