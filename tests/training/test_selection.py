import numpy as np
import pytest

from nner_jax.scoring.intervals import binomial_intervals
from nner_jax.training.selection import Selection


@pytest.mark.parametrize(("doubtful", "exported"), [(False, 2), (True, 3)])
def test_a_small_dev_set_prefers_an_earlier_model_only_clearly(doubtful, exported):
    selection = Selection()
    for step, f1 in enumerate([0.5, 0.7, 0.55, 0.3], start=1):
        selection.accepts(step, {"f1": f1, "f1_interval": [f1 - 0.1, f1 + 0.1]}, doubtful)
    assert selection.best_step == exported


def test_three_entities_never_keep_the_last_model_out():
    selection = Selection()
    for step, (correct, predicted) in enumerate([(3, 3), (2, 3), (1, 4)], start=1):
        (interval,) = binomial_intervals(np.array([correct]), np.array([3.0 + predicted]))
        report = {"f1": 2 * correct / (3 + predicted), "f1_interval": interval}
        assert selection.accepts(step, report, doubtful=True)
