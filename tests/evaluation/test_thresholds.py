"""What dev decides about a model."""

from dataclasses import replace
from unittest import mock

import pytest

import nner_jax
from nner_jax.evaluation.judging import score
from nner_jax.evaluation.thresholds import tuned_on
from nner_jax.inference import Predictor
from nner_jax.pipeline import Options, Pipeline
from tests.networks import predictor_of

STORY = "Marta Vale is a farmer. The estate was sold to Vale. Shares in Vale fell."


@pytest.mark.parametrize("is_right", [True, False])
def test_one_label_for_a_name_stays_on_unless_dev_is_against_it(is_right):
    english = predictor_of(nner_jax.load("english"))
    annotator = Pipeline.of([replace(english, one_label=is_right)])
    dev = list(annotator.stream([nner_jax.Document(STORY)], Options()))
    with mock.patch.object(Predictor, "run", autospec=True, side_effect=Predictor.run) as run:
        tuned, report = tuned_on(dev, english)
    assert tuned.one_label == is_right
    assert run.call_count == 1
    assert report["correct"] == score(Pipeline.of([tuned]), dev)["correct"] == report["gold"]
