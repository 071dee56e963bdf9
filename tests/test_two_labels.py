import random

import numpy as np
import pytest

import nner_jax
from nner_jax.batching import Labels
from tests import helpers
from tests.helpers import documents

CONTEXTS = {
    "We drove to [place {}] today.": 2,
    "The talks with [state {}] failed.": 1,
    "Both land and law of [place [state {}]] are old.": 2,
}


def made_up(seed, count):
    """Only the context says whether a name is a place, a state or both."""
    draw = random.Random(seed)
    frames = draw.choices(list(CONTEXTS), list(CONTEXTS.values()), k=count)
    names = ("".join(draw.choices("aeiklmnorstu", k=5)).title() for _ in frames)
    return documents(map(str.format, frames, names))


@pytest.mark.parametrize("head", ["rbm", "bensc"])
def test_context_decides_between_one_label_and_two(head, tmp_path):
    config = helpers.tiny_config("", head)
    config.data.update(train=made_up(0, 100), dev="", test=made_up(1, 200))
    config.encoder.update(characters=False, rare_word_dropout=0.5)
    assert nner_jax.train(config, tmp_path)["test"]["f1"] >= 0.97
    model = nner_jax.load(tmp_path)
    assert (model.labels, model.overlap) == (("place", "state"), "flat")
    found = model.predict("Both land and law of Peru are old.")
    assert helpers.named(found) == [[("Peru", "place"), ("Peru", "state")]]


def test_a_rare_slip_makes_no_class():
    slip, plain = documents(["[A [B x]]", "[A x]"])
    assert Labels.of([slip, *[plain] * 500]).classes == (("A",), ("B",), ("A", "B"))
    labels = Labels.of([slip, *[plain] * 5000])
    assert (labels.combinations, labels.class_of(("A", "B"))) == ((), 2)
    assert Labels.of([slip] * 20 + [plain] * 50_000).combinations == (("A", "B"),)


def test_a_second_label_scores_only_together_with_the_first():
    scores = Labels(("A", "B", "C"), (("A", "B"),)).scores(np.array([[0.3, 0.1, 0.35, 0.2]]))
    np.testing.assert_allclose(scores, [[0.5, 0.2, 0]])
