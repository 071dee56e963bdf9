import pytest

import nner_jax
from nner_jax import InputError
from nner_jax.config import resolve
from nner_jax.core.coverage import coverage_of
from nner_jax.sources.annotations import Annotations
from nner_jax.sources.splits import load_splits
from nner_jax.training.experiment import Experiment
from tests import helpers
from tests.helpers import documents, named, write_corpus

STORY = "We met [P Ann] there. Then [P Bo] came in. At last [P Cy] left."


def train_of(**data):
    overrides = {f"data.{key}": value for key, value in data.items()}
    return load_splits(resolve("custom", overrides).data, 0).train


def test_scored_sentences_are_left_out_of_training():
    dev, test = documents(["THEN [P BO] CAME IN"]), documents(["At last [P Cy] left.", "Other."])
    assert named(train_of(train=documents([STORY]), dev=dev, test=test)) == [[("Ann", "P")]]
    with pytest.raises(InputError, match="also scored"):
        train_of(train=documents([STORY]), dev=documents([STORY]))


def test_the_published_splits_of_a_named_corpus_stay(data_dir):
    train = train_of(train="jnlpba:train", dev="jnlpba:dev", test="jnlpba:test")
    assert train == nner_jax.read("jnlpba:train")


@pytest.mark.parametrize("as_folder", [False, True])
def test_a_file_says_nothing_of_a_label_that_it_lacks(as_folder, tmp_path):
    lines = {
        "both": "[PER Ann] had [FOOD tea] on day {}.",
        "food": "Bo had [FOOD rice] on day {}.",
        "none": "It rained on day {}.",
    }
    paths = [
        write_corpus(tmp_path / f"{name}.jsonl", documents(map(line.format, range(9))))
        for name, line in lines.items()
    ]
    train = train_of(train=tmp_path if as_folder else paths, dev=helpers.DEV)
    assert {d.text.split()[0]: coverage_of(d).covers("PER") for d in train} == {
        "Ann": True,
        "Bo": False,
        "It": True,
    }
    stated = train_of(
        train=[paths[0], {"path": paths[1], "labels": ["PER", "FOOD"]}], dev=helpers.DEV
    )
    assert all(coverage_of(document).covers("PER") for document in stated)


def test_the_order_of_files_changes_no_weight(trained, tmp_path):
    first, second = documents()[:3], documents()[3:]
    paths = [write_corpus(tmp_path / "b.jsonl", second), write_corpus(tmp_path / "a.jsonl", first)]
    nner_jax.train(helpers.tiny_config(paths[0]), tmp_path / "run", {"data.train": paths})
    assert helpers.weights(tmp_path / "run") == helpers.weights(trained)


def test_one_word_examples_leave_room_for_longer_names():
    experiment = Experiment(resolve(helpers.tiny_config(""), {}), [Annotations(documents([STORY]))])
    assert experiment.network.head.max_span_length == 8
