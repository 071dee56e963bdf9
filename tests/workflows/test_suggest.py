import json
import tracemalloc
from types import SimpleNamespace

import nner_jax
from nner_jax import Document, Entity
from nner_jax.workflows.suggest import most_instructive
from tests import helpers
from tests.helpers import documents, write_corpus
from tests.networks import predictor_of


def doubting(**scores):
    """A pipeline that gives these words these scores, and has learned from nothing."""

    def stream(documents, _):
        for text in (document.text for document in documents):
            names = (word for word in text.split() if word in scores)
            yield Document(text, tuple(Entity(0, len(x), "X", x, scores[x]) for x in names))

    return SimpleNamespace(predictors=[], stream=stream)


def picks(pipeline, texts, count):
    picked = most_instructive(pipeline, map(Document, texts), count)
    return [document.text for document in picked]


def test_suggestions_are_doubtful_unlike_each_other_and_short():
    model = doubting(sure=0.999, maybe=0.5, perhaps=0.4)
    texts = ["sure a", "maybe b" + " c" * 30, "maybe d", "maybe e f", "MAYBE, d!", "perhaps g", " "]
    assert picks(model, texts, 2) == ["maybe d", "perhaps g"]
    assert picks(model, ["maybe d", "maybe  d", "", "sure a"], 9) == ["maybe d", "sure a"]


def test_suggest_holds_only_a_shortlist():
    def peak(count):
        texts = (f"{'maybe' if n == 70 else 'sure'} {n} {'x' * 2000}" for n in range(count))
        tracemalloc.start()
        (best,) = picks(doubting(sure=0.99, maybe=0.5), texts, 1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert best.startswith("maybe 70 ")
        return size

    assert peak(6000) - peak(2500) < 1_000_000  # The further texts are 7 MB.


def test_suggest_leaves_out_what_was_trained_or_scored_on(corpus, cli, tmp_path):
    dev = write_corpus(
        tmp_path / "dev.jsonl", documents(["The [protein IL-6] level rose in them."])
    )
    overrides = {"data.dev": dev, "train.max_steps": 2}
    nner_jax.train(helpers.tiny_config(corpus), tmp_path / "run", overrides)
    new = "The IL-9 gene is silent in B cells."
    texts = [documents()[0].text.upper(), new, "The IL-6 level rose in them.", new]
    (source := tmp_path / "texts.txt").write_text("\n".join(texts))
    flags = f"--model={tmp_path / 'run'}", f"--input={source}", "--format=lines", "--count=3"
    status, out, err = cli("suggest", *flags, "--to=labelstudio")
    assert (status, [task["data"]["text"] for task in json.loads(out)]) == (0, [new])
    assert "Picked 1 documents; 2 were annotated" in err
    assert "would replace an input" in cli("suggest", *flags, f"--output={source}")[2]
    nner_jax.load(tmp_path / "run").save(tmp_path / "bare", names=False)
    assert not len(predictor_of(tmp_path / "bare").seen.held_out)
