"""Full disks, killed commands, the compilation cache, and wrong types."""

import os
import signal
import subprocess

import pandas
import pytest

import nner_jax
from nner_jax import InputError, process
from tests.helpers import finish, named, start

OWN_CACHE = {"JAX_COMPILATION_CACHE_DIR": ""}
NO_ROOM = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"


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


def test_the_cache_keeps_its_newest_entries(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "MOST_BYTES", 25)
    for age in range(4):
        (tmp_path / str(age)).write_bytes(bytes(10))
        os.utime(tmp_path / str(age), (100 - age, 100 - age))
    process._trim(tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["0", "1"]


def test_the_python_api_changes_no_setting_of_jax(trained):
    program = f"""
import sys, jax, nner_jax, nner_jax.inference
before = dict(jax.config.values)
nner_jax.load({str(trained)!r}).predict("Tax")
sys.exit(before != jax.config.values)
"""
    finish(start(prelude=program, variables=OWN_CACHE))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.predict({"text": "a"}), "texts is a dict"),
        (lambda model: model.predict(pandas.DataFrame({"text": ["a"]})), "texts is a DataFrame"),
        (lambda model: model.predict(b"a"), "texts is b'a'"),
        (lambda model: model.stream(None), "texts is None"),
        (lambda model: model.predict([nner_jax.Document(5)]), r"texts\[0\]"),
        (lambda model: model.predict("a", threshold="0.5"), "threshold is '0.5'"),
        (lambda model: model.predict("a", overlap=3), "unknown overlap 3"),
        (lambda model: model.save(None), "None is no path"),
        (lambda model: nner_jax.load(5), "5 is no path"),
        (lambda model: nner_jax.read(None), "source holds None"),
        (lambda model: nner_jax.read("demo:dev", encoding=8), "encoding is 8"),
        (lambda model: nner_jax.evaluate([{"text": "a"}], model), "gold holds"),
        (lambda model: nner_jax.evaluate("demo:dev", 5), "5 is no path"),
        (lambda model: nner_jax.train(None), "config is None"),
        (lambda model: nner_jax.train("demo", overrides=["seed=1"]), "overrides is"),
    ],
)
def test_a_wrong_type_is_an_input_error(trained, call, message):
    with pytest.raises(InputError, match=message):
        call(nner_jax.load(trained))


def test_a_column_is_its_texts(trained):
    assert named(nner_jax.load(trained).predict(pandas.Series(["Tax"], [7]))) == [
        [("Tax", "protein")]
    ]
