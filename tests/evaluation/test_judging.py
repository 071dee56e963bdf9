import pytest

import nner_jax
from nner_jax.inference.predictor import Predictor
from tests.helpers import document, documents
from tests.networks import predictor_of


@pytest.fixture(scope="module")
def model(trained):
    return nner_jax.load(trained / "model")


def test_entities_out_of_reach_are_counted_and_scored(model):
    spans = [(0, 2, "DNA"), (4, 8, "virus"), (0, 34, "DNA"), (29, 38, "cell")]
    gold = document("The IL-2 gene is active in T cells. We saw it.", *spans, discontinuous=2)
    report = nner_jax.evaluate([gold], model)
    assert set(report["out_of_reach"].values()) == {1}
    assert (report["gold"], report["correct"], report["discontinuous"]) == (6, 0, 2)


def test_the_curve_is_what_each_threshold_gives(data_dir):
    gold = nner_jax.read("genia_abstracts:dev")[:12]
    model = nner_jax.load("genia")
    # A weak long form overrules its short forms only at thresholds that keep it.
    assert predictor_of(model).abbreviations
    report = nner_jax.evaluate(gold, model, baseline=model)
    assert (report["baseline"]["difference"], len(report["curve"])) == (0, 19)
    for point in report["curve"][::2]:
        predicted = model.predict(gold, threshold=point["threshold"])
        found = nner_jax.evaluate(gold, predictions=predicted)
        assert (found["precision"], found["recall"]) == (point["precision"], point["recall"])


def test_the_network_reads_the_gold_once(model, monkeypatch):
    launch = Predictor.launch
    batches = []
    monkeypatch.setattr(Predictor, "launch", lambda *given: batches.append(0) or launch(*given))
    model.predict(documents())
    for_predicting = len(batches)
    assert nner_jax.evaluate(documents(), model)["curve"]
    assert len(batches) == 2 * for_predicting


def test_names_that_training_never_saw_are_scored_apart(trained):
    gold = documents(["[protein TAX] binds [protein Rex] in [cell T  cells]."])
    groups = nner_jax.evaluate(gold, trained)["by_training"]
    assert (groups["seen"]["gold"], groups["unseen"]["gold"]) == (2, 1)
