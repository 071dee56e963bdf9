"""Starting from a trained model."""

import logging
import shutil

import jax
import numpy as np
import pytest

import nner_jax
from nner_jax import InputError
from nner_jax.batching import Examples, Rows
from nner_jax.config import resolve
from nner_jax.devices.mesh import mesh_of
from nner_jax.devices.platform import Platform
from nner_jax.sources.annotations import Annotations
from nner_jax.storage.input_models import InputModel
from nner_jax.storage.locating import locate
from nner_jax.text.words import split_documents
from nner_jax.training.experiment import Experiment
from nner_jax.training.initial_model import InitialModel
from nner_jax.training.step import Stepper
from tests import helpers
from tests.helpers import OLD_BERT, documents, keys, named
from tests.networks import predictor_of

NEW = ["[drug Zénol] binds [protein Tax].", "We saw [drug quinine] in vitro.", "No [drug Zénol]."]


def started(config, origin):
    """The model before its first step, and the fate of each array."""
    config = resolve(config, {"init_from": origin})
    initial = InitialModel(InputModel("start", locate(origin), ""), config.encoder)
    experiment = Experiment(config, [Annotations(documents(NEW))], initial)
    stepper = Stepper(experiment, mesh := mesh_of(jax.devices()))
    return experiment.predictor(stepper.initial_state().variables, 0.5, mesh), stepper.merge.fates


def encoded(predictor):
    encoder = predictor.network.encoder
    batch = Examples(split_documents(documents()), encoder.lexicon).batch(Rows(64, [[0, 1]]))
    variables = {
        name: each["encoder"] for name, each in predictor.variables.items() if "encoder" in each
    }
    batch = batch._replace(platform=Platform())
    return jax.jit(lambda: encoder.apply(variables, batch, False))()[batch.segments > 0]


@pytest.mark.parametrize("head", ["rbm", "bensc"])
@pytest.mark.parametrize("encoder", ["lstm", "transformer"])
def test_the_encoder_starts_as_it_was_whatever_the_config_says(encoder, head, trained):
    origin = trained if encoder == "lstm" else OLD_BERT
    config = helpers.tiny_config("", head, "no such model" if encoder == "transformer" else None)
    if encoder == "lstm":
        config.encoder.update(hidden_size=7, word_rate=1.0, input_dropout=0.25)
    old = predictor_of(origin)
    config.head.update(
        {**vars(old.network.head.config)} if old.network.head.config.kind == head else {}
    )
    new, fates = started(config, origin)
    np.testing.assert_allclose(encoded(new), encoded(old), atol=1e-5)
    of_head = {fate for path, fate in fates.items() if path.startswith("params/head")}
    same_head = old.network.head.config.kind == head
    assert of_head == ({"kept", "grown"} if same_head else {"drawn anew"})
    if encoder == "lstm":
        lexicon = new.network.encoder.lexicon
        assert ("zénol" in lexicon.words, "é" in lexicon.alphabet) == (True, True)
        assert new.network.encoder.config.input_dropout == 0.25
    if (encoder, head) == ("lstm", "rbm"):
        now, before = (each.variables["params"]["head"]["types"]["kernel"] for each in (new, old))
        assert (new.labels.names[1], old.labels.names[2]) == ("protein", "protein")
        np.testing.assert_array_equal(now[:, [0, 2]], before[:, [0, 3]])


def test_kept_labels_survive_beside_new_ones(trained, tmp_path, caplog):
    origin = shutil.copytree(trained / "model", tmp_path / "origin")
    config = helpers.tiny_config(helpers.write_corpus(tmp_path / "new.jsonl", documents(NEW)))
    config.update(init_from=str(origin), keep_labels=True)
    config.data.update(dev=documents(["We saw [drug Zénol] in vitro."]), test="")
    with caplog.at_level(logging.INFO, "nner_jax"):
        results = nner_jax.train(config, tmp_path / "run")
    for said in (
        "it has: protein. New: drug",
        "Weights kept: ",
        "grown: encoder/",
        "30 words, and gets 3 more",
    ):
        assert said in caplog.text
    assert (results["dev"]["f1"], results["dev"]["unscored_labels"]) == (1, ["DNA", "cell"])
    with pytest.raises(InputError, match="the model in init_from was"):
        nner_jax.train(config, tmp_path / "run", {"init_from": "genia"})

    shutil.rmtree(origin)
    nner_jax.load(tmp_path / "run").save(tmp_path / "copy")
    model = nner_jax.load(tmp_path / "copy")
    assert model.labels == ("drug", "protein", "DNA", "cell")
    for ours, theirs in zip(keys(model.predict(documents())), keys(documents()), strict=True):
        assert {k for k in ours if k[2] in ("DNA", "cell")} == {
            k for k in theirs if k[2] != "protein"
        }
    assert ("Zénol", "drug") in named(model.predict("Zénol binds Tax."))[0]
    for found in model.predict(documents(), overlap="flat"):
        spans = sorted({(entity.start, entity.end) for entity in found.entities})
        assert all(a[1] <= b[0] for a, b in zip(spans, spans[1:], strict=False))  # noqa: RUF007


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"init_from": OLD_BERT}, "of the kind transformer.*--config=custom_transformer"),
        ({"init_from": "bert-base-cased"}, "no such model folder.*encoder.model"),
        ({"keep_labels": True}, "needs init_from"),
    ],
)
def test_a_start_that_does_not_fit(corpus, tmp_path, overrides, message):
    with pytest.raises(InputError, match=message):
        nner_jax.train(helpers.tiny_config(corpus), tmp_path / "run", overrides)
    assert not (tmp_path / "run").exists()
