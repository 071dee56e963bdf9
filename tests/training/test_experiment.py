import pytest

from nner_jax.config import resolve
from nner_jax.sources.annotations import Annotations
from nner_jax.training.experiment import Experiment
from tests import helpers
from tests.helpers import documents, tiny_config


def test_a_larger_batch_brings_its_recipe_unless_rows_are_given():
    def planned(copies, **changes):
        settings = {"batch.slots": 4096, "batch.rows": 0, "train.max_steps": 0, "train.epochs": 10}
        config = resolve(helpers.tiny_config(""), settings | changes)
        experiment = Experiment(config, [Annotations(documents() * copies)])
        train = experiment.config.train
        return experiment.plan.batch_slots, train.epochs, round(train.learning_rate, 3)

    assert planned(3000) == (4096, 12, 0.035)
    assert planned(3000, **{"batch.rows": 256}) == (4096, 10, 0.02)
    assert planned(250) == (1024, 10, 0.02)


@pytest.mark.parametrize(("epochs", "max_steps", "total"), [(3, 100, 3), (100, 3, 3), (0, 0, 60)])
def test_the_shorter_limit_counts(corpus, epochs, max_steps, total):
    overrides = {"train.epochs": epochs, "train.max_steps": max_steps, "batch.rows": 9}
    assert (
        Experiment(
            resolve(tiny_config(corpus), overrides), [Annotations(helpers.documents())]
        ).total_steps
        == total
    )
