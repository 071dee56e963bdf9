import itertools
import json
import logging
import shutil

import filelock
import pytest

import nner_jax
from nner_jax import InputError
from tests import helpers
from tests.helpers import documents, metrics, named, tiny_config
from tests.networks import predictor_of

LINES = [f"We saw [X gene {number}] here." for number in range(400)]
PEOPLE, FOODS = ("Ann", "Bo", "Cy", "Di"), ("rice", "figs", "soup", "tea")
MEALS = [f"[PER {who}] had [FOOD {what}] ." for who, what in itertools.product(PEOPLE, FOODS)]


def test_cross_validation_pools_resumes_and_ends_with_a_model_of_all(tmp_path, caplog):
    # Only its own sentence shows that a word is an entity, so a leak would raise the pooled score.
    found = documents([*LINES[:8], "[Y alpha] x.", "[Z beta] y."])
    config = helpers.tiny_config("", head="rbm")
    config.data.update(train=found, dev="", test="", folds=2)
    config.encoder.characters, config.head.form, config.train.max_steps = False, "no_chart", 100
    results = nner_jax.train(config, tmp_path)
    dev = results["dev"]
    assert (dev["folds"], dev["documents"], dev["gold"], dev["correct"]) == (2, 10, 10, 8)
    assert dev["out_of_reach"]["unseen_label"] == 2
    model = nner_jax.load(tmp_path)
    assert (named(model.predict(found)), model.threshold) == (named(found), dev["threshold"])
    run = json.loads((tmp_path / "run.json").read_text())
    assert run["config"]["data"]["train"] == ["10 documents given in Python"]

    weights = helpers.weights(tmp_path)
    for name in ("model", "checkpoints", "folds/2"):
        shutil.rmtree(tmp_path / name)
    with pytest.raises(InputError, match=r"data\.folds was 2"):
        nner_jax.train(config, tmp_path, {"data.folds": 3})
    with caplog.at_level(logging.INFO, "nner_jax"):
        assert nner_jax.train(config, tmp_path) == results
    assert ("Fold 1" in caplog.text, "Fold 2" in caplog.text) == (False, True)
    assert helpers.weights(tmp_path) == weights


def test_text_that_the_start_has_learned_is_counted(trained, corpus, tmp_path, caplog):
    changes = {"init_from": trained, "data.train": documents(MEALS), "encoder.affix_size": 4}
    changes["data.test"] = corpus
    results = nner_jax.train(
        helpers.tiny_config(corpus), tmp_path, changes | {"train.max_steps": 1}
    )
    assert results["test"]["leaks"] == {"sentences": 5, "in_training": 0, "in_earlier_models": 5}
    assert "5 of the 5 sentences of test" in caplog.text
    assert "encoder.affix_size=4 has no effect" in caplog.text
    nner_jax.load(trained).save(tmp_path / "bare", names=False)
    bare = predictor_of(tmp_path / "bare")
    assert (len(bare.seen.names), len(bare.seen.sentences)) == (0, 0)


def test_a_used_workdir_refuses_another_experiment(used, corpus, tmp_path):
    with pytest.raises(InputError, match=r"train.learning_rate was 0.02 and is now 0.5"):
        nner_jax.train(tiny_config(corpus), used, {"train.learning_rate": 0.5})
    fewer = helpers.write_corpus(tmp_path / "fewer.jsonl", helpers.documents()[1:])
    with pytest.raises(InputError, match=r"data.train was '6 documents.* is now '5 documents"):
        nner_jax.train(tiny_config(corpus), used, {"data.train": fewer})
    with filelock.FileLock(used / ".lock"), pytest.raises(InputError, match="another run"):
        nner_jax.train(tiny_config(corpus), used)
    (used / "run.json").unlink()
    with pytest.raises(InputError, match="would overwrite"):
        nner_jax.train(tiny_config(corpus), used)


def test_each_split_does_its_own_job(corpus, trained, tmp_path):
    dev, test = nner_jax.read(helpers.DEV)[:2], helpers.documents(["[virus HIV] grows."])
    overrides = {"data.dev": dev, "data.test": test}
    results = nner_jax.train(tiny_config(corpus), tmp_path, overrides)
    assert (results["dev"]["gold"], results["test"]["gold"], results["test"]["f1"]) == (4, 1, 0)
    assert metrics(tmp_path, "dev/gold") == [(120, 4), (240, 4)]
    assert metrics(tmp_path, "train/loss") == metrics(trained, "train/loss")


def test_the_custom_config_learns_fifty_sentences_without_spaces(tmp_path):
    cities, ends = (
        "北京 上海 广州 深圳 南京 杭州 成都 武汉 西安 天津".split(),
        "读书 教书 工作 开会 参观".split(),
    )
    lines = [f"他在[ORG [LOC {city}]大学]{end}。" for city in cities for end in ends]
    corpus = helpers.write_corpus(tmp_path / "chinese.jsonl", helpers.documents(lines))
    small = {"encoder.vectors": "", "encoder.word_size": 16, "encoder.hidden_size": 32}
    results = nner_jax.train("custom", tmp_path / "run", {"data.train": corpus, **small})
    assert (results["dev"]["f1"], results["test"]) == (1, None)
    found = nner_jax.load(tmp_path / "run/model").predict("他在南京大学教书。")
    assert helpers.named(found) == [[("南京大学", "ORG"), ("南京", "LOC")]]


def test_vectors_are_compared_by_content(corpus, tmp_path):
    for name, vector in {"a": "1 2", "moved": "1 2"}.items():
        (tmp_path / name).write_text(f"gene {vector}\n")
        changes = {"encoder.vectors": tmp_path / name, "train.max_steps": 1}
        nner_jax.train(tiny_config(corpus), tmp_path / "run", changes)
    (tmp_path / "moved").write_text("gene 2 1\n")
    with pytest.raises(InputError, match=r"the content of encoder\.vectors was"):
        nner_jax.train(tiny_config(corpus), tmp_path / "run", changes)
