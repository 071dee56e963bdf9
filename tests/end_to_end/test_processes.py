"""Full disks, killed commands, the compilation cache, and wrong types."""

import json
import os
import signal
import subprocess

from tests.processes import finish, start
from tests.samples import LAYERED

OWN_CACHE = {"JAX_COMPILATION_CACHE_DIR": ""}
NO_ROOM = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"


def test_the_demo_shows_nested_predictions(tmp_path):
    out, err = finish(start("--config=configs/demo.py", f"--workdir={tmp_path}"))
    assert "[ORG University of [LOC Denver]]" in out
    assert "dev F1" in err
    assert json.loads((tmp_path / "results.json").read_text()).keys() == {"dev", "test"}


def test_light_commands_import_no_jax(tmp_path):
    blocked = "import sys\nsys.modules.update(jax=None, flax=None)"
    assert "predict" in finish(start("--help", prelude=blocked))[0]
    process = start("convert", "--input=-", prelude=blocked, stdin=subprocess.PIPE)
    (tmp_path / "a.jsonl").write_text(process.communicate(LAYERED)[0])
    out, _ = finish(start("inspect", f"--input={tmp_path / 'a.jsonl'}", prelude=blocked))
    assert {"documents: 2", "entities: 3", "nested: 2 (up to 2 deep)"} <= set(out.splitlines())


def test_a_full_disk_names_the_users_path(tmp_path):
    _, err = finish(
        start("convert", "--input=demo:train", f"--output={tmp_path}/a.jsonl", prelude=NO_ROOM), 1
    )
    assert err.endswith(f"'{tmp_path}/a.jsonl'\n")
    assert (len(err.splitlines()), list(tmp_path.iterdir())) == (1, [])


def test_the_next_command_clears_what_a_killed_one_left_but_not_a_running_ones(cli, tmp_path):
    process = start("convert", "--input=-", f"--output={tmp_path}/a", stdin=subprocess.PIPE)
    process.stdin.write('{"text": "a"}\n' * 20_000)  # More than a pipe holds, so it has begun.
    process.stdin.flush()
    cli("convert", "--input=demo:dev", f"--output={tmp_path}/b")
    assert len(list(tmp_path.glob(".*.partial"))) == 1
    process.kill()
    assert process.wait() == -signal.SIGKILL
    cli("convert", "--input=demo:dev", f"--output={tmp_path}/b")
    assert os.listdir(tmp_path) == ["b"]


def test_the_cache_heals_a_damaged_entry(trained, tmp_path):
    def predict():
        variables = OWN_CACHE | {"NNER_CACHE_DIR": str(tmp_path)}
        return finish(start("predict", f"--model={trained}", "--text=Tax", variables=variables))

    first = predict()
    (entry,) = tmp_path.glob("compiled/jit_predict_step-*")
    entry.write_bytes(entry.read_bytes()[:99])
    assert predict() == first
    assert entry.stat().st_size > 99


def test_the_python_api_changes_no_setting_of_jax(trained):
    program = f"""
import sys, jax, nner_jax, nner_jax.inference
before = dict(jax.config.values)
nner_jax.load({str(trained)!r}).predict("Tax")
sys.exit(before != jax.config.values)
"""
    finish(start(prelude=program, variables=OWN_CACHE))
