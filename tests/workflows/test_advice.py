import pytest

import nner_jax
from nner_jax.config import resolve
from nner_jax.evaluation.judging import score
from nner_jax.pipeline.model import pipeline_of
from nner_jax.sources.splits import Splits
from nner_jax.workflows import advice
from tests import helpers
from tests.helpers import documents

LINES = [f"We saw [X gene {number}] here." for number in range(400)]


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
    model = pipeline_of(nner_jax.load(trained))
    splits = Splits(documents(train), documents(dev), [])
    said = advice.after_training(resolve("custom", {}), splits, model, score(model, splits.dev))
    assert cause in next(said)


def test_rare_labels_are_named():
    splits = Splits(documents([*LINES[:20], "[Y a]"]), documents(["[Z a]"]), [])
    (said,) = advice.before_training(splits, [])
    assert ": Y (1), Z (0)." in said
