import random

import pytest

import nner_jax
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
