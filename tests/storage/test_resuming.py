import json

from nner_jax.config import resolve
from nner_jax.config.loading import Command
from nner_jax.config.validation import validate
from nner_jax.storage import migrations
from nner_jax.storage.resuming import resumed
from nner_jax.storage.rules import Rules
from nner_jax.storage.workdir import RunRecord
from tests.helpers import ROOT


def test_the_command_of_each_released_config_goes_on_as_it_began():
    released = json.loads((ROOT / "tests/fixtures/version_1/bundled_configs.json").read_text())
    for name, config in released.items():
        record = migrations.current_record({"config": config, "corpus": {}}, 1)
        earlier = RunRecord(validate(record["config"]), rules=Rules(**record["rules"]))
        assert resumed(earlier, resolve(name, {}), Command(name)).config == earlier.config, name
        given = {"train.epochs": 77}
        run = resumed(earlier, resolve(name, given), Command(name, tuple(given)))
        assert run.config.train.epochs == 77


def test_a_bundled_config_keeps_its_tuning_but_no_key_that_a_command_gave():
    def warmup_after(first_command):
        earlier = RunRecord(resolve("demo", {"train.warmup": 0.2}), first_command)
        return resumed(earlier, today, Command("demo")).config.train.warmup

    today = resolve("demo", {})
    assert warmup_after(Command("demo")) == 0.2
    for command in (Command("demo", ("train.warmup",)), Command("custom"), Command()):
        assert warmup_after(command) == today.train.warmup
