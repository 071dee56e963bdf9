"""Sources that mark only some labels or some entities, and files of predictions."""

import itertools
import json

import numpy as np
import pytest

import nner_jax
from nner_jax import Document, InputError
from nner_jax.batching import Labels
from nner_jax.config import resolve
from nner_jax.core.coverage import Coverage, coverage_of
from nner_jax.sources.annotations import Annotations
from nner_jax.sources.copies import without_copies
from nner_jax.sources.holdout import folds_of
from nner_jax.sources.label_set import UNMARKED, UNMARKED_INSIDE, LabelSet
from nner_jax.sources.splits import load_splits
from nner_jax.training.experiment import Experiment
from tests import helpers
from tests.helpers import documents, keys, named

PEOPLE, FOODS = ("Ann", "Bo", "Cy", "Di"), ("rice", "figs", "soup", "tea")
MEALS = [f"[PER {who}] had [FOOD {what}] ." for who, what in itertools.product(PEOPLE, FOODS)]


def splits_of(train, **more):
    overrides = {"data.train": train} | {f"data.{key}": value for key, value in more.items()}
    return load_splits(resolve("custom", overrides).data, 0)


def test_what_each_coverage_leaves_open():
    label_set = LabelSet(Labels(("A", "B"), (("A", "B"),)), {"A"})
    coverages = [
        Coverage(),
        Coverage(labels=("A",)),
        Coverage((("A", ""),)),
        Coverage(partial="inside"),
    ]
    a, b = UNMARKED_INSIDE, UNMARKED
    expected = [[[0] * 3] * 2, [[0, 1, 0]] * 2, [[1, 0, 0]] * 2, [[0] * 3, [a, b, a * b]]]
    np.testing.assert_allclose(label_set.unmarked(coverages, "AB").tables, expected, rtol=1e-6)
    assert label_set.unmarked(coverages[:1], "AB") is None


@pytest.mark.parametrize("head", ["rbm", "bensc"])
def test_two_files_that_each_mark_one_label_teach_both(corpus, tmp_path, head):
    # The same text in both, and far more of one: as negatives, the other's label would lose.
    train = [
        {"path": documents(MEALS * 4), "labels": ["PER"]},
        {"path": documents(MEALS), "rename": {"FOOD": "DISH"}, "labels": ["DISH"]},
    ]
    held_out = {
        "path": documents(line.removesuffix(" .") + " too ." for line in MEALS),
        "labels": ["PER"],
    }
    changes = {
        "data.train": train,
        "data.dev": [held_out],
        "data.test": "",
        "train.eval_every": 240,
    }
    dev = nner_jax.train(helpers.tiny_config(corpus, head), tmp_path, changes)["dev"]
    assert (dev["f1"], list(dev["by_label"])) == (1, ["PER"])
    found = nner_jax.load(tmp_path).predict("Bo had soup .", threshold=0.5)
    assert named(found) == [[("Bo", "PER"), ("soup", "DISH")]]
    changes["data.train"] = [train[0], train[1] | {"partial": True}]
    with pytest.raises(InputError, match=r"data\.train was"):
        nner_jax.train(helpers.tiny_config(corpus, head), tmp_path, changes)


def test_a_weight_multiplies_the_draws(corpus):
    train = [{"path": documents(MEALS), "weight": 3}, *documents(x.lower() for x in MEALS)]
    config = resolve(helpers.tiny_config(corpus), {"train.max_steps": 0, "train.epochs": 5})
    experiment = Experiment(config, [Annotations(splits_of(train, dev=corpus).train)])
    drawn = [experiment.batch(step)[0].words.spellings[0] for step in range(experiment.total_steps)]
    assert drawn.count("Ann") == 3 * drawn.count("ann") > 0


def test_partial_documents_are_not_held_out_and_coverages_outlast_a_split():
    story = documents([" ".join(MEALS)])
    train = [{"path": story, "labels": ["PER"]}, {"path": documents(), "partial": True}]
    splits = splits_of(train)
    for kept, held in [(splits.train, splits.dev), *folds_of([*splits.train, *splits.dev], 3, 0)]:
        assert {coverage_of(each) for each in held} == {Coverage(labels=("PER",))}
        assert sum(coverage_of(each).partial for each in kept) == len(documents())


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"lables": ["DNA"]}, "Did you mean labels"),
        ({"labels": "DNA"}, "must be a list"),
        ({"labels": ["Dna"]}, "The labels are: DNA, cell, protein"),
        ({"rename": {"gene": "DNA"}}, "rename names 'gene'"),
        ({"rename": {"DNA": "X"}, "labels": ["DNA"]}, "after renaming"),
        ({"rename": {"DNA": None}}, "a mapping of labels"),
        ({"partial": "yes"}, 'true, false or "inside"'),
        ({"weight": 0}, "above 0"),
        ({"path": ""}, "a path"),
        ("{path: a}", "not valid JSON"),
    ],
)
def test_a_bad_mapping(corpus, entry, message):
    with pytest.raises(InputError, match=message):
        splits_of(entry if isinstance(entry, str) else json.dumps({"path": str(corpus)} | entry))


def test_files_of_answers_teach_their_own_labels_without_annotations(corpus, tmp_path, caplog):
    for label in ("PER", "FOOD"):
        answers = [
            {"input": d.text, "output": {label: [e.text for e in d.entities if e.label == label]}}
            for d in documents(MEALS * (4 if label == "PER" else 1))
        ]
        answers[0]["output"][label].append("invented")
        (tmp_path / label).write_text("\n".join(map(json.dumps, answers)))
    changes = {"teacher": [tmp_path / "PER", tmp_path / "FOOD"], "data.train": "", "data.dev": ""}
    changes["data.test"] = documents(MEALS[5:6])
    results = nner_jax.train(helpers.tiny_config(corpus), tmp_path / "run", changes)
    assert (results["dev"], results["test"]["f1"]) == (None, 1)
    assert results["test"]["leaks"]["in_earlier_models"] == 0
    assert "not in their text, left out: 1" in caplog.text


def test_a_teachers_document_loses_only_its_annotated_sentences():
    story = documents(["[X Ann] left. [X Bo] stayed here. Then [X Cy] came."])
    kept = without_copies(story, [Document("Bo stayed here")])
    assert named(kept) == [[("Ann", "X")], [("Cy", "X")]]
    assert keys(kept)[1] == {(5, 7, "X")}
