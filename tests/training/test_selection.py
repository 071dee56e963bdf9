import pytest

from nner_jax.training.selection import Selection


@pytest.mark.parametrize(("doubtful", "exported"), [(False, 2), (True, 3)])
def test_a_small_dev_set_prefers_an_earlier_model_only_clearly(doubtful, exported):
    selection = Selection()
    for step, f1 in enumerate([0.5, 0.7, 0.62, 0.3], start=1):
        selection.accepts(step, {"f1": f1, "f1_interval": [f1 - 0.1, f1 + 0.1]}, doubtful)
    assert selection.best_step == exported
