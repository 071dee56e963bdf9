import dataclasses

import jax
import numpy as np
import pytest

from benchmarks.ours import in_precision
from nner_jax.batching import Examples, Rows
from nner_jax.inference.predictor import predict_step
from nner_jax.nn.network import Thresholds
from nner_jax.text.words import split_documents
from tests.helpers import documents
from tests.networks import dense, model_of, predictor_of


@pytest.fixture(scope="module")
def predictor():
    return predictor_of("genia")


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.01)])
def test_it_gives_what_the_whole_encoder_computes(predictor, precision, tolerance):
    predictor = in_precision(predictor, precision)
    gold, rows = documents(), Rows(64, [[0, 1, 2], [3, 4], [], [5]])
    plain = Examples(split_documents(gold, predictor.text), predictor.network.encoder.lexicon)
    static = predictor.network, predictor.mesh, 64, predictor.variables
    batches = [each.batch(rows) for each in (plain, predictor.examples(gold))]
    assert batches[0].inputs.keys() != batches[1].inputs.keys()
    whole, cached = (
        dense(jax.jit(predict_step, static_argnums=(0, 1, 2))(*static, x, Thresholds.at(0.01)), 64)
        for x in batches
    )
    assert whole.max() > 0.5
    np.testing.assert_allclose(cached, whole, atol=tolerance)


def test_it_is_bounded_and_no_score_depends_on_earlier_text(predictor, monkeypatch):
    monkeypatch.setattr("nner_jax.inference.word_cache.CAPACITY", 100)
    model, texts = model_of(dataclasses.replace(predictor)), [each.text for each in documents()]
    first = model.predict(texts, threshold=0.01)
    for turn in range(5):
        model.predict(["cells gene " + " ".join(f"p{turn}{n}" for n in range(11 * turn))])
    assert len(predictor_of(model).lexicon._places) == 100
    assert model.predict(texts[::-1])
    assert model.predict(texts, threshold=0.01) == first


def test_no_score_depends_on_the_other_texts_of_a_call(predictor):
    model, texts = model_of(predictor), [each.text for each in documents()]
    together = model.predict(texts * 20)
    for text, among_many in zip(texts, together, strict=False):
        (alone,) = model.predict(text)
        scores = [{e.key: e.score for e in each.entities} for each in (alone, among_many)]
        assert scores[0] == pytest.approx(scores[1], abs=1e-3)
