"""Held-out documents, folds, and what a small run says of itself."""

import dataclasses
import json
import logging
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nner_jax
from nner_jax import Document, Entity, InputError, flags
from nner_jax.config import resolve
from nner_jax.progress import Forecast
from nner_jax.training import advice
from nner_jax.training.holdout import folds_of, hold_out, sentences_of
from nner_jax.training.selection import Selection
from nner_jax.training.splits import Splits, load_splits
from tests import helpers
from tests.helpers import documents, named

LINES = [f"We saw [X gene {number}] here." for number in range(400)]


def texts(found):
    return {each.text for each in found}


@given(st.integers(60, 300), st.integers(0, 5), st.randoms())
def test_a_text_keeps_its_side_when_more_is_annotated(count, seed, random):
    earlier = documents(LINES[:count]) + [Document(each.text) for each in documents(LINES[350:])]
    later = documents(LINES) + documents([line.upper().replace(" H", "  H") for line in LINES])
    random.shuffle(later)
    (train, dev), (more_train, more_dev) = (hold_out(each, 0.2, seed) for each in (earlier, later))
    assert texts(train) < texts(more_train)
    assert texts(dev) < texts(more_dev)
    assert 100 < len(more_dev) < 220
    assert len({"".join(text.lower().split()) for text in texts(more_dev)}) == len(more_dev) / 2


def test_the_seed_changes_the_split_and_neither_side_is_left_without_entities():
    assert hold_out(documents(LINES), 0.1, 0) != hold_out(documents(LINES), 0.1, 1)
    for seed in range(20):
        assert [len(side) for side in hold_out(documents(LINES[:2]), 0.5, seed)] == [1, 1]
    with pytest.raises(InputError, match="too few to hold out"):
        hold_out(documents(LINES[:1] * 3), 0.1, 0)


def test_one_document_is_divided_with_its_tokens_tags_and_heads(tmp_path):
    rows = "".join(f"{n}\tCD\tO\nT-cell\tNN\tB-X\n.\t.\tO\n\n" for n in range(40))
    (tmp_path / "one").write_text("-DOCSTART-\n\n" + rows.replace("\tCD", "th\tCD"))
    (whole,) = nner_jax.read(tmp_path / "one")
    headed = tuple(dataclasses.replace(e, head=(e.end - 4, e.end)) for e in whole.entities)
    train, dev = hold_out([dataclasses.replace(whole, entities=headed)], 0.2, 0)
    assert len(train) + len(dev) == len(sentences_of(whole)) == 40 > len(train)
    for each in train + dev:
        assert [each.text[slice(*token)] for token in each.tokens[1:]] == ["T-cell", "."]
        assert (each.tags, named([each])) == (("CD", "NN", "."), [[("T-cell", "X")]])
        assert each.text[slice(*each.entities[0].head)] == "cell"


def test_folds_hold_out_each_text_once_and_keep_copies_together():
    found = documents(LINES[:10] * 2 + ["Nothing."])
    folds = folds_of(found, 5, seed=0)
    assert sorted(len(held) for _, held in folds) == [4, 4, 4, 4, 5]
    assert all(texts(train) == texts(found) - texts(held) for train, held in folds)
    with pytest.raises(InputError, match="too few to make 11"):
        folds_of(found, 11, seed=0)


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


def test_training_data_may_be_several_paths_and_documents(corpus, tmp_path):
    other = helpers.write_corpus(tmp_path / "other.jsonl", documents(LINES[:3]))
    _, given = flags.parse(
        ["--config=custom", *(f"--config.data.train={x}" for x in (corpus, other))]
    )
    mixed = {"data.train": [corpus, *documents(LINES[:3])]}
    for overrides in (given["overrides"], mixed):
        splits = load_splits(resolve("custom", overrides | {"data.dev": corpus}).data, 0)
        assert named(splits.train) == named(documents() + documents(LINES[:3]))
    wrong = Document("ab", (Entity(0, 5, "X", "ab"),))
    for train, message in [([corpus, wrong], r"data.train\[1\]: .* outside"), ([5], "holds 5")]:
        with pytest.raises(InputError, match=message):
            load_splits(resolve("custom", {"data.train": train}).data, 0)


@pytest.mark.parametrize(("doubtful", "exported"), [(False, 2), (True, 3)])
def test_a_small_dev_set_prefers_an_earlier_model_only_clearly(doubtful, exported):
    selection = Selection()
    for step, f1 in enumerate([0.5, 0.7, 0.62, 0.3], start=1):
        selection.accepts(step, {"f1": f1, "f1_interval": [f1 - 0.1, f1 + 0.1]}, doubtful)
    assert selection.best_step == exported


@pytest.mark.parametrize(
    ("train", "dev", "cause"),
    [
        (helpers.SENTENCES, ["[Protein Tax]"], "a label that the training data lacks"),
        (helpers.SENTENCES, ["[protein Ta]x"], "inside a word"),
        (helpers.SENTENCES, ["We [DNA saw] no change."], "knows its training data"),
        (["We [DNA saw] no change."],) * 2 + ("has not learned its training data",),
    ],
)
def test_a_score_near_zero_gets_its_cause(trained, train, dev, cause):
    model, splits = nner_jax.load(trained), Splits(documents(train), documents(dev), [])
    said = advice.after_training(resolve("custom", {}), splits, model, model.score(splits.dev))
    assert cause in next(said)


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("Patients given the drug showed reduced blood cell counts.", "init_from=genia"),
        ("She walked to the village and met her uncle at the inn.", "init_from=english"),
        ("Sie ging ins Dorf und traf dort ihren Onkel.", "the text's language"),
    ],
)
def test_a_small_run_is_told_of_a_better_start(text, start):
    splits = Splits([Document(text)], [], [])
    (said,) = advice.after_training(resolve("custom", {}), splits, None, {"f1": 0.5})
    assert start in said


def test_rare_labels_are_named():
    splits = Splits(documents([*LINES[:20], "[Y a]"]), documents(["[Z a]"]), [])
    (said,) = advice.before_training(splits, [], resolve("custom", {}).data)
    assert ": Y (1), Z (0)." in said


def test_no_time_is_foretold_from_compilation():
    now = 0
    forecast, said = Forecast(1000, lambda: now), []
    for step in range(1, 301):
        now += 40 if step in (1, 2, 9) else 0.1
        said.append(forecast.left(step))
    assert not any(said[:100])
    assert said[-1] == "0:01:10 left"
