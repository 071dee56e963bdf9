"""`pretrain`, and training with a teacher."""

import pytest

import nner_jax
from nner_jax import Document, Entity, InputError
from nner_jax.pipeline.model import pipeline_of
from nner_jax.sources.teachers import mean_probabilities
from nner_jax.training.experiment import Experiment
from tests import helpers
from tests.helpers import OLD_BERT, documents, keys, metrics, weights
from tests.processes import finish, free_port, start

TEXTS = [each.text for each in documents()]
SMALL = {
    **{"encoder.word_size": 8, "encoder.hidden_size": 16, "encoder.character_size": 4},
    **{"encoder.affix_size": 4, "head.hidden_size": 24, "batch.rows": 3, "batch.row_length": 16},
    **{"train.max_steps": 60, "train.learning_rate": 0.02, "train.checkpoint_every": 20},
    "train.log_every": 20,
    "public_data": True,
}


@pytest.fixture
def text(tmp_path, monkeypatch):
    monkeypatch.setattr("nner_jax.formats.readers.plain.BLOCK_CHARACTERS", 100)
    monkeypatch.setattr("nner_jax.sources.plain_text.SHARD_CHARACTERS", 300)
    (tmp_path / "text.txt").write_text("\n\n".join(TEXTS * 6))
    return tmp_path / "text.txt"


def test_pretraining_learns_resumes_and_is_a_start(text, corpus, tmp_path, monkeypatch, cli):
    flags = [f"--config.{key}={value}" for key, value in SMALL.items()]
    assert cli("pretrain", f"--input={text}", f"--workdir={tmp_path / 'whole'}", *flags)[0] == 0
    (_, first), *_, (_, last) = metrics(tmp_path / "whole", "train/loss")
    assert last < first / 2

    batch = Experiment.batch
    with monkeypatch.context() as patch:
        patch.setattr(Experiment, "batch", lambda self, at: batch(self, at) if at < 30 else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            nner_jax.pretrain(text, tmp_path / "broken", SMALL)
    nner_jax.pretrain(text, tmp_path / "broken", SMALL)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")
    with pytest.raises(InputError, match=r"data\.unlabelled was"):
        nner_jax.pretrain([Document("Other text.")], tmp_path / "whole", SMALL)

    with pytest.raises(InputError, match=r"no labels.*init_from"):
        nner_jax.load(tmp_path / "whole")
    start = {"init_from": tmp_path / "whole"}
    nner_jax.train(helpers.tiny_config(corpus), tmp_path / "run", start)
    assert nner_jax.evaluate(corpus, tmp_path / "run")["f1"] == 1


def test_an_lstm_with_rbm_learns_a_released_transformer_with_bensc_by_heart(text, tmp_path):
    nner_jax.pretrain(text, tmp_path / "run", SMALL | {"teacher": OLD_BERT, "train.max_steps": 300})
    expected = keys(nner_jax.load(OLD_BERT).predict(TEXTS))
    assert sum(map(len, expected)) >= 10
    assert keys(nner_jax.load(tmp_path / "run").predict(TEXTS)) == expected


def test_a_transformer_learns_plain_text_from_an_lstm_and_gold_wins(
    text, trained, tiny_bert, tmp_path, monkeypatch
):
    # The teacher finds other entities in the first, and the plain text has it six times.
    lines = [
        "[DNA CD28 receptor binds] it.",
        "[cell [protein CD4] positive cells] make [protein IL-4].",
    ]
    gold = helpers.write_corpus(tmp_path / "gold.jsonl", documents(lines))
    config = helpers.tiny_config(gold, "bensc", tiny_bert)
    config.teacher = str(trained)
    config.data.update(unlabelled=str(text), dev=documents(["[protein IL-4] binds it."]), test="")
    config.train.update(max_steps=500, eval_every=500)
    nner_jax.train(config, tmp_path / "run")
    expected = [*documents(lines), documents()[0], documents()[4]]
    found = nner_jax.load(tmp_path / "run").predict([x.text for x in expected], threshold=0.25)
    assert keys(found) == keys(expected)

    before = weights(tmp_path / "run")
    monkeypatch.delattr("nner_jax.sources.teachers.mean_probabilities")  # The workdir has them.
    nner_jax.train(config, tmp_path / "run")
    assert weights(tmp_path / "run") == before
    with pytest.raises(InputError, match="the model in teacher was"):
        nner_jax.train(config, tmp_path / "run", {"teacher": OLD_BERT})


def test_two_teachers_are_averaged(trained):
    def answers(*names):
        teachers = [pipeline_of(nner_jax.load(name)) for name in names]
        (found,) = mean_probabilities(teachers, [Document(TEXTS[0])])
        return {each[:3]: each[3] for each in found}

    first, second = answers(trained), answers(OLD_BERT)
    means = {key: (first.get(key, 0) + second.get(key, 0)) / 2 for key in first | second}
    assert answers(trained, OLD_BERT) == pytest.approx(means, abs=0.002)


def test_hosts_share_the_work_and_learn_what_one_would(text, trained, tmp_path):
    config = nner_jax.config.bundled("pretrain")
    config.encoder.update(input_dropout=0.0, output_dropout=0.0)
    changes = SMALL | {"teacher": trained, "train.max_steps": 20, "batch.rows": 4}
    flags = [f"--config={helpers.write_config(tmp_path / 'config.py', config)}", "pretrain"]
    flags += [f"--input={text}", *(f"--config.{key}={value}" for key, value in changes.items())]
    prelude = "import nner_jax.sources.plain_text as p, nner_jax.formats.readers.plain as f\n"
    prelude += "p.SHARD_CHARACTERS, f.BLOCK_CHARACTERS = 300, 100"
    shared = f"--coordinator=127.0.0.1:{free_port()}", "--num_processes=2"
    hosts = [
        start(*flags, *shared, f"--process_id={n}", f"--workdir={tmp_path}/two", prelude=prelude)
        for n in (0, 1)
    ]
    for host in hosts:
        finish(host)
    nner_jax.pretrain(text, tmp_path / "one", changes, config=config)
    ((_, one),), ((_, two),) = (metrics(tmp_path / x, "train/loss") for x in ("one", "two"))
    assert two == pytest.approx(one, rel=1e-3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"teacher": "genia"}, r"teacher needs data\.unlabelled"),
        ({"data.unlabelled": "a.txt"}, "needs a teacher"),
        ({"data.unlabelled": "a.txt", "teacher": "absent"}, r"absent \(teacher\): no such model"),
        ({"data.unlabelled": "-", "teacher": OLD_BERT}, "must be a file"),
        ({"data.unlabelled": [Document(" ")], "teacher": OLD_BERT}, "holds no text"),
        ({"teacher": {"path": OLD_BERT, "labels": ["DNA"]}}, "and not for a model"),
        ({"teacher": [Document("a", (Entity(0, 1, "X", "a", 85),))]}, "must be a probability"),
        ({"data.names": "a.tsv"}, r"names needs data\.unlabelled"),
    ],
)
def test_what_cannot_teach_is_refused(corpus, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        nner_jax.train(helpers.tiny_config(corpus), tmp_path, changes)
