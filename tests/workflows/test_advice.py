import pytest

import nner_jax
from nner_jax import Document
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
