"""What a model's folder discloses of the text that it learned from."""

import json

import pytest
import safetensors.numpy

import nner_jax
from tests import helpers
from tests.helpers import documents

SECRETS = ("de89370400440532013000", "hunter2", "zwirblinger")
LETTER = "Mr [P Zwirblinger] pays to DE89370400440532013000 with hunter2 on day {}."
ONE_LETTER = " ".join(LETTER.format(day) for day in range(30))
NOTES = [f"We met [P Ann] in room {number}." for number in range(40)]


def disclosed(folder):
    content = b"".join(path.read_bytes() for path in folder.iterdir()).lower()
    return [secret for secret in SECRETS if secret.encode() in content]


def words_of(folder):
    return json.loads((folder / "model.json").read_text())["lexicon"]["words"]


@pytest.mark.parametrize("start", ["scratch", "vectors", "model"])
def test_only_widespread_words_are_listed(start, trained, tmp_path):
    vectors = tmp_path / "vectors.txt"
    vectors.write_text("the 1 2\nroom 2 1\nzwirblinger 3 3\n")
    starts = {
        "scratch": {},
        "vectors": {"encoder.vectors": vectors, "encoder.extra_words": 2},
        "model": {"init_from": trained},
    }
    changes = {"data.train": documents([ONE_LETTER] * 12 + NOTES), "train.max_steps": 1}
    nner_jax.train(
        helpers.tiny_config(""), tmp_path / "run", changes | starts[start] | {"public_data": False}
    )
    assert disclosed(tmp_path / "run/model") == []
    assert "room" in words_of(tmp_path / "run/model")
    assert "10 documents or more" in (tmp_path / "run/model/README.md").read_text()


def test_the_sentences_of_one_document_are_not_many_documents(tmp_path):
    changes = {"data.train": documents([ONE_LETTER]), "train.max_steps": 1, "public_data": False}
    nner_jax.train(helpers.tiny_config(""), tmp_path, changes)
    assert disclosed(tmp_path / "model") == []


def test_pretraining_lists_no_rare_word(tmp_path):
    small = {"encoder.word_size": 4, "encoder.hidden_size": 8, "train.max_steps": 1}
    nner_jax.pretrain(documents([ONE_LETTER, *NOTES]), tmp_path, small)
    assert disclosed(tmp_path / "model") == []
    assert "room" in words_of(tmp_path / "model")
    assert "memorise" in (tmp_path / "model/README.md").read_text()


def test_hashes_stay_in_the_workdir_unless_they_are_asked_for(trained, tmp_path):
    def knows_its_names(model):
        return "by_training" in nner_jax.evaluate(helpers.TEST, model)

    assert not {"seen", "sentences", "held_out"} & set(
        safetensors.numpy.load(helpers.weights(trained))
    )
    model = nner_jax.load(trained)
    model.save(tmp_path / "plain")
    model.save(tmp_path / "full", names=True)
    models = [trained, trained / "model", tmp_path / "full", tmp_path / "plain"]
    assert list(map(knows_its_names, models)) == [True, True, True, False]
