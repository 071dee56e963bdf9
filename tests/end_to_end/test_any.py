"""The bundled model that takes its labels by name."""

import json
import pickle
import urllib.request

import pytest
import spacy

import nner_jax
from nner_jax import Document
from nner_jax.storage.locating import BUNDLED_MODELS
from tests.helpers import documents, named, write_corpus
from tests.processes import finish, serve

KITCHEN = "Fry the garlic in a skillet, and serve it with risotto."
LABELS = ["dish", "ingredient", "cooking utensil"]
FOUND = [("garlic", "ingredient"), ("skillet", "cooking utensil"), ("risotto", "dish")]


@pytest.fixture(scope="module")
def model():
    return nner_jax.load("any")


def scores(model, text, labels):
    (document,) = model.predict(text, labels=labels)
    return {entity.key: entity.score for entity in document.entities}


def test_it_is_small_and_needs_labels(model):
    assert sum(path.stat().st_size for path in (BUNDLED_MODELS / "any").iterdir()) <= 35e6
    with pytest.raises(nner_jax.InputError, match="--labels"):
        model.predict(KITCHEN)


def test_scores_depend_neither_on_the_order_of_labels_nor_on_the_others(model):
    expected = scores(model, KITCHEN, LABELS)
    assert len(expected) == 3
    assert scores(model, KITCHEN, [*reversed(LABELS), "dish"]) == expected
    many = scores(model, KITCHEN, [*LABELS, *(f"court case {number}" for number in range(1000))])
    assert many == pytest.approx(expected, abs=1e-5)
    alone = scores(model, KITCHEN, ["cooking utensil"])
    assert alone[20, 27, "cooking utensil"] == pytest.approx(
        expected[20, 27, "cooking utensil"], abs=1e-5
    )


@pytest.mark.parametrize("label", ["COOKING_UTENSIL", "CookingUtensil", "cooking-utensil"])
def test_entities_carry_the_label_as_it_was_given(model, label):
    assert ("skillet", label) in named(model.predict(KITCHEN, labels=[label]))[0]


def test_pronouns_are_no_people_and_an_absent_label_finds_nothing(model):
    text = "He told her that they would meet us, and I agreed with you."
    assert named(model.predict([text, KITCHEN], labels=["person", "airline"])) == [[], []]


def test_the_narrower_label_wins_and_inner_names_are_found(model):
    text = "The novelist Jane Austen met the footballer David Beckham."
    found = named(model.predict(text, labels=["person", "writer"]))
    assert found == [[("Jane Austen", "writer"), ("David Beckham", "person")]]
    found = named(
        model.predict("She studied at the University of Chicago.", labels=["university", "city"])
    )
    assert found == [[("University of Chicago", "university"), ("Chicago", "city")]]


def test_a_long_document_is_read_whole_and_a_pickle_predicts_alike(model):
    copy = pickle.loads(pickle.dumps(model))
    assert named(copy.predict(f"{KITCHEN} " * 200, labels=LABELS)) == [FOUND * 200]


def test_evaluate_asks_for_the_golds_labels_after_renaming(cli, tmp_path):
    gold = write_corpus(
        tmp_path / "gold.jsonl", documents(["Fry the [X garlic] in a [Y skillet]."])
    )
    rename = "--rename=X=ingredient,Y=cooking utensil"
    cli(
        "evaluate", "--model=any", f"--input={gold}", rename, f"--output={tmp_path / 'report.json'}"
    )
    assert json.loads((tmp_path / "report.json").read_text())["f1"] == 1


def test_suggest_and_spacy_take_labels(cli):
    _, out, _ = cli("suggest", "--model=any", "--labels=city", "--input=demo:dev", "--count=2")
    assert len(out.splitlines()) == 2
    nlp = spacy.blank("en")
    nlp.add_pipe("nner_jax", config={"model": "any", "labels": LABELS})
    assert [(span.text, span.label_) for span in nlp(KITCHEN).ents] == FOUND


def test_each_request_names_its_labels():
    process, address = serve("any")
    try:
        for labels in (LABELS, ["dish"]):
            body = json.dumps({"texts": [KITCHEN], "labels": labels}).encode()
            with urllib.request.urlopen(f"http://{address}/v1/entities", body) as answer:
                (record,) = json.load(answer)["documents"]
            assert {entity["label"] for entity in record["entities"]} == set(labels)
    finally:
        process.terminate()
        finish(process)


def test_it_teaches_a_fast_model(tmp_path):
    overrides = {
        "teacher": {"path": "any", "labels": LABELS},
        "data.unlabelled": [Document(f"{KITCHEN} It takes {n} minutes.") for n in range(12)],
        "train.max_steps": 60,
    }
    nner_jax.train("custom", tmp_path, overrides)
    assert named(nner_jax.load(tmp_path).predict(KITCHEN)) == [FOUND]


def test_a_few_annotations_start_from_it_and_give_fixed_labels(tmp_path):
    lines = ["Add the [FOOD garlic].", "We ate [FOOD rice] in Leeds.", "Slice a [FOOD melon]."]
    nner_jax.train("custom", tmp_path, {"data.train": documents(lines), "train.max_steps": 20})
    assert json.loads((tmp_path / "run.json").read_text())["config"]["init_from"] == "any"
    found = nner_jax.load(tmp_path).predict("The mayor of Cork ate a banana.")
    assert named(found) == [[("banana", "FOOD")]]
