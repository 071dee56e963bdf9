import json

import nner_jax
from nner_jax.api import BUNDLED_MODEL


def test_predict_needs_no_model(cli):
    status, out, _ = cli("predict", "--text=The IL-2 gene is active in T cells.")
    found = [(entity["text"], entity["label"]) for entity in json.loads(out)["entities"]]
    assert status == 0
    assert found == [("IL-2 gene", "DNA"), ("IL-2", "protein"), ("T cells", "cell_type")]


def test_it_is_small_and_lists_only_single_words():
    assert sum(path.stat().st_size for path in BUNDLED_MODEL.iterdir()) <= 25e6
    words = json.loads((BUNDLED_MODEL / "model.json").read_text())["lexicon"]["words"]
    # A few characters fold to several: "…" and "½".
    assert all(nner_jax.text.count_words(word) == 1 or len(word) <= 3 for word in words)


def test_it_scores_what_its_card_says(data_dir):
    gold = nner_jax.read("genia:test")
    predicted = nner_jax.load().predict([each.text for each in gold])
    f1 = 100 * nner_jax.evaluate(gold, predictions=predicted)["f1"]
    card = (BUNDLED_MODEL / "README.md").read_text().splitlines()
    (row,) = (line for line in card if line.startswith("| test |"))
    assert abs(f1 - float(row.split("|")[-2])) < 0.05
