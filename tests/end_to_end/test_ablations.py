"""The papers' ablations each train, and each does what its name says."""

import dataclasses

import numpy as np
import pytest
import safetensors.numpy

import nner_jax
from nner_jax.nn.encoders.neighbours import CLASSES
from nner_jax.text.tokeniser import split_words
from tests import helpers
from tests.networks import first_outcome


def train(corpus, workdir, head, overrides):
    """The report on the training corpus, and the weights."""
    nner_jax.train(helpers.tiny_config(corpus, head), workdir, overrides)
    report = nner_jax.evaluate(corpus, workdir)
    return report, safetensors.numpy.load(helpers.weights(workdir))


def test_rbm_as_printed_cannot_score_a_span_above_its_words(corpus, tmp_path):
    overrides = {"head.form": "printed", "head.undersampling": 2, "encoder.characters": False}
    _, weights = train(corpus, tmp_path, "rbm", overrides)
    assert not any("spans" in name or "characters" in name for name in weights)
    (found,) = nner_jax.load(tmp_path).predict("The IL-2 gene", threshold=1e-9, overlap="any")
    words = [e for e in found.entities if e.text in ("The", "IL", "-", "2", "gene")]
    assert len(found.entities) > len(words) > 0
    assert max(e.score for e in found.entities) <= max(e.score for e in words) + 1e-6


def test_rbm_without_modification_and_with_a_span_limit(corpus, tmp_path):
    overrides = {"head.form": "factored", "head.modification": False, "head.max_span_length": 2}
    report, weights = train(corpus, tmp_path, "rbm", overrides)
    assert "constants/head/known" in weights
    assert "params/head/modification" not in weights
    assert report["gold"] - report["correct"] == report["out_of_reach"]["beyond_span_limit"] == 5


def test_the_neighbour_task_adds_its_weighted_loss(corpus):
    config = helpers.tiny_config(corpus)
    config.encoder.characters = False
    without, weighted = (
        first_outcome(config, {"encoder.neighbour_weight": weight}).loss for weight in (0.0, 0.5)
    )
    # Untrained, each of the two directions guesses blindly.
    assert weighted - without == pytest.approx(0.5 * 2 * np.log(CLASSES), rel=0.02)


def test_no_chart_with_frozen_vectors(corpus, tmp_path):
    (tmp_path / "glove.txt").write_text("gene 1 2 3\n")
    overrides = {"encoder.vectors": tmp_path / "glove.txt", "encoder.freeze_vectors": True}
    report, weights = train(corpus, tmp_path / "run", "rbm", overrides | {"head.form": "no_chart"})
    assert report["f1"] > 0.8
    assert np.unique(weights["constants/encoder/words"], axis=0).tolist() == [[0, 0, 0], [1, 2, 3]]
    assert '"vectors": "glove.txt"' in (tmp_path / "run/model/model.json").read_text()


def test_bensc_with_boundaries_only(corpus, tmp_path):
    report, _ = train(corpus, tmp_path, "bensc", {"head.tasks": "boundaries"})
    assert (report["start"]["f1"], report["end"]["f1"], report["predicted"]) == (1, 1, 0)


def test_bensc_with_spans_only_classifies_every_span(corpus, tmp_path):
    report, weights = train(
        corpus, tmp_path, "bensc", {"head.tasks": "spans", "head.spans_per_word": 5}
    )
    assert report["f1"] == 1
    assert not any("start" in name for name in weights)


def test_an_exported_bensc_keeps_the_classifier_score(corpus, tmp_path):
    report, _ = train(corpus, tmp_path, "bensc", {"head.score": "classifier"})
    assert report["f1"] > 0.8
    # The product would have no candidates at this threshold.
    strict = nner_jax.evaluate(helpers.documents(), tmp_path, threshold=1.0)
    assert strict["candidates_per_sentence"] == report["candidates_per_sentence"] > 0


def test_bensc_of_the_paper_with_tags_also_reads_raw_text(tmp_path):
    tagged = []
    for each in helpers.documents():
        _, starts, ends = split_words(each.text)
        tags = tuple("NN" if each.text[start].isupper() else "X" for start in starts)
        tagged.append(
            dataclasses.replace(each, tokens=tuple(zip(starts, ends, strict=True)), tags=tags)
        )
    corpus = helpers.write_corpus(tmp_path / "tagged.jsonl", tagged)
    overrides = {"encoder.tag_size": 4, "head.negatives": "paper", "head.span_vector": "pooling"}
    report, weights = train(
        corpus, tmp_path / "run", "bensc", overrides | {"head.spans_per_word": 5}
    )
    assert weights["params/encoder/tags/embedding"].shape == (3, 4)
    assert report["f1"] > 0.8
    assert nner_jax.evaluate(helpers.documents(), tmp_path / "run")["f1"] > 0.8
