import json

import pytest

import nner_jax
from nner_jax.core.errors import InputError
from nner_jax.storage.locating import BUNDLED, BUNDLED_MODELS
from nner_jax.text.tokeniser import count_words


def entities(out):
    return [(entity["text"], entity["label"]) for entity in json.loads(out)["entities"]]


def test_two_models_add_their_labels(cli):
    text = "--text=Tim Cook visited the University of Texas. Tamoxifen treats breast cancer."
    _, out, err = cli("predict", "--model=english", "--model=biomedical", text)
    expected = {("Tim Cook", "PERSON"), ("the University of Texas", "ORG"), ("Texas", "GPE")}
    expected |= {("Tamoxifen", "Chemical"), ("breast cancer", "Disease"), ("breast", "Anatomy")}
    assert (expected - set(entities(out)), err) == (set(), "")


@pytest.mark.parametrize("name", sorted(BUNDLED.keys() - {"any"}))
def test_it_is_small_and_holds_no_path_and_only_single_words(name):
    folder = BUNDLED_MODELS / name
    assert sum(x.stat().st_size for x in folder.iterdir()) <= 16e6
    description = json.loads((folder / "model.json").read_text())
    assert not description["encoder"]["vectors"].startswith("/")
    words = description["lexicon"]["words"]
    # A few characters fold to several: "…" and "½".
    assert all(count_words(word) == 1 or len(word) <= 3 for word in words)


def test_it_scores_what_its_card_says(data_dir):
    gold = nner_jax.read("genia:test")
    predicted = nner_jax.load("genia").predict([each.text for each in gold])
    f1 = 100 * nner_jax.evaluate(gold, predictions=predicted)["f1"]
    card = (BUNDLED_MODELS / "genia/README.md").read_text().splitlines()
    (row,) = (line for line in card if line.startswith("| sentences |"))
    # Processors round products differently, within what the card allows.
    assert abs(f1 - float(row.split("|")[-2])) < 0.1


@pytest.mark.parametrize(
    "command", ["predict --text=a", "evaluate --input=demo:dev", "serve --port=0"]
)
def test_a_model_must_be_named(cli, command):
    status, out, err = cli(*command.split())
    assert (status, out) == (2, "")
    assert all(f"--model={name}" in err for name in BUNDLED)


def test_python_needs_a_name_too():
    with pytest.raises(InputError, match="english"):
        nner_jax.load()


def test_genia_finds_nested_names(cli):
    _, out, _ = cli("predict", "--model=genia", "--text=The IL-2 gene is active in T cells.")
    assert entities(out) == [("IL-2 gene", "DNA"), ("IL-2", "protein"), ("T cells", "cell_type")]


def test_english_reads_past_markdown(cli):
    _, out, _ = cli("predict", "--model=english", "--text=We thank _Tessa Marlow_ for that.")
    assert entities(out) == [("Tessa Marlow", "PERSON")]


def test_labels_are_chosen_before_overlaps_are_resolved(cli):
    text = "--text=She works for the Barack Obama Foundation."
    _, out, _ = cli("predict", "--model=english", "--labels=PERSON", "--overlap=flat", text)
    assert entities(out) == [("Barack Obama", "PERSON")]


def test_a_model_that_would_add_nothing_is_refused(cli, trained):
    status, _, err = cli("predict", f"--model={trained}", f"--model={trained}", "--text=a")
    assert (status, "all its labels" in err) == (2, True)
