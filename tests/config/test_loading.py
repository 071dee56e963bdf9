import pytest

from nner_jax import InputError
from nner_jax.config import resolve


def test_an_override_can_swap_the_head():
    config = resolve("demo", {"head.kind": "bensc", "head.prune_gaps": "False", "seed": "3"})
    assert (config.head.kind, config.head.prune_gaps, config.seed) == ("bensc", False, 3)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("config.train.epoch = 3", "unknown key train.epoch"),
        ("config.train.epochs = 'x'", r"mine\.py:4: TypeError"),
        ("config.train.warmup = 2.0", "between 0 and 0.9999"),
    ],
)
def test_a_wrong_config_file(tmp_path, body, message):
    head = "from nner_jax.config import defaults\ndef get_config():\n    config = defaults()\n"
    (tmp_path / "mine.py").write_text(f"{head}    {body}\n    return config\n")
    with pytest.raises(InputError, match=message):
        resolve(tmp_path / "mine.py", {})
