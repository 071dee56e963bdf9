"""Sources that mark only some labels or some entities, and files of predictions."""

import itertools
import json
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import nner_jax
from nner_jax import Document, InputError, flags
from nner_jax.batching import Labels
from nner_jax.config import resolve
from nner_jax.heads.spans import span_loss
from nner_jax.marking import Marking, judged_part, marking_of
from nner_jax.text import TextRules
from nner_jax.training import advice
from nner_jax.training.annotations import Annotations
from nner_jax.training.experiment import Experiment
from nner_jax.training.holdout import folds_of
from nner_jax.training.sources import UNMARKED, UNMARKED_INSIDE, Syllabus
from nner_jax.training.splits import load_splits
from nner_jax.training.teachers import without_copies
from tests import helpers
from tests.helpers import documents, keys, named

PEOPLE, FOODS = ("Ann", "Bo", "Cy", "Di"), ("rice", "figs", "soup", "tea")
MEALS = [f"[PER {who}] had [FOOD {what}] ." for who, what in itertools.product(PEOPLE, FOODS)]


def splits_of(train, **more):
    overrides = {"data.train": train} | {f"data.{key}": value for key, value in more.items()}
    return load_splits(resolve("custom", overrides).data, 0)


@pytest.mark.parametrize("seed", range(3))
def test_the_loss_is_the_likelihood_of_what_is_marked(seed):
    random, (rows, width, labels) = np.random.default_rng(seed), (2, 5, 3)
    unmarked = random.choice([0, 0.7, 1], (rows, width, 2, labels)).astype(np.float32)
    targets = helpers.random_targets(random, rows, width, labels)._replace(unmarked=unmarked)
    chances = random.dirichlet(np.ones(1 + labels), (rows, width, width))
    legal = np.broadcast_to(np.add.outer(range(width), range(width)) < width, chances.shape[:3])
    expected = 0
    for row, first, extra in np.argwhere(legal):
        own = chances[row, first, extra]
        listed = [x for x in zip(*(column[row] for column in targets[:4]), strict=True) if x[3]]
        inside = any(a <= first and first + extra <= b for a, b, *_ in listed)
        here = [(y, weight) for a, b, y, weight in listed if (a, b) == (first, first + extra)]
        unlisted = own[0] + own[1:] @ unmarked[row, first, int(inside)]
        expected -= sum(weight * math.log(own[y]) for y, weight in here)
        expected -= (1 - sum(weight for _, weight in here)) * math.log(unlisted)
    loss = span_loss(jnp.log(chances), jax.tree.map(jnp.asarray, targets), jnp.asarray(legal))
    assert loss == pytest.approx(expected, rel=1e-4)


def test_what_each_marking_leaves_open():
    syllabus = Syllabus(Labels(("A", "B"), (("A", "B"),)), TextRules(), {"A"})
    markings = [Marking(), Marking(labels=("A",)), Marking((("A", ""),)), Marking(partial="inside")]
    a, b = UNMARKED_INSIDE, UNMARKED
    expected = [[[0] * 3] * 2, [[0, 1, 0]] * 2, [[1, 0, 0]] * 2, [[0] * 3, [a, b, a * b]]]
    np.testing.assert_allclose(syllabus.unmarked(markings, "AB"), expected, rtol=1e-6)
    assert syllabus.unmarked(markings[:1], "AB") is None


@pytest.mark.parametrize("head", ["rbm", "bensc"])
def test_two_files_that_each_mark_one_label_teach_both(corpus, tmp_path, head):
    # The same text in both, and far more of one: as negatives, the other's label would lose.
    train = [
        {"path": documents(MEALS * 4), "labels": ["PER"]},
        {"path": documents(MEALS), "rename": {"FOOD": "DISH"}, "labels": ["DISH"]},
    ]
    changes = {"data.train": train, "data.dev": train[:1], "data.test": "", "train.eval_every": 240}
    dev = nner_jax.train(helpers.tiny_config(corpus, head), tmp_path, changes)["dev"]
    assert (dev["f1"], list(dev["by_label"])) == (1, ["PER"])
    assert dev["leaks"] == {"sentences": 64, "in_training": 64, "in_earlier_models": 0}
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


def test_partial_documents_are_not_held_out_and_markings_outlast_a_split():
    story = documents([" ".join(MEALS)])
    train = [{"path": story, "labels": ["PER"]}, {"path": documents(), "partial": True}]
    splits = splits_of(train)
    for kept, held in [(splits.train, splits.dev), *folds_of([*splits.train, *splits.dev], 3, 0)]:
        assert {marking_of(each) for each in held} == {Marking(labels=("PER",))}
        assert sum(marking_of(each).partial for each in kept) == len(documents())


def test_flat_gold_does_not_judge_inner_names():
    gold, found = documents(
        ["[ORG Bank of Peru] in Lima", "[ORG Bank of [LOC Peru]] in [LOC Lima]"]
    )
    judged = judged_part(Marking(partial="inside").on(gold), found)
    assert named([judged]) == [[("Bank of Peru", "ORG"), ("Lima", "LOC")]]


def test_the_warning_of_an_absent_label_shows_a_mapping_that_silences_it(tmp_path):
    food = helpers.write_corpus(tmp_path / "a.jsonl", documents(["Ann had [FOOD tea] ."] * 9))
    both = helpers.write_corpus(tmp_path / "b.jsonl", documents(MEALS))
    (said,) = advice.uncovered_labels(resolve("custom", {"data.train": [food, both]}).data)
    assert said.startswith(f"{food} has no PER")
    flag = said.rpartition("give it as ")[2].replace("'", "")
    _, given = flags.parse(["--config=custom", flag, f"--config.data.train={both}"])
    assert not list(advice.uncovered_labels(resolve("custom", given["overrides"]).data))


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


def test_text_that_the_start_has_learned_is_counted(trained, corpus, tmp_path, caplog):
    changes = {"init_from": trained, "data.train": documents(MEALS), "encoder.affix_size": 4}
    results = nner_jax.train(
        helpers.tiny_config(corpus), tmp_path, changes | {"train.max_steps": 1}
    )
    assert results["test"]["leaks"] == {"sentences": 5, "in_training": 0, "in_earlier_models": 5}
    assert "5 of the 5 sentences of test" in caplog.text
    assert "encoder.affix_size=4 has no effect" in caplog.text
    nner_jax.load(trained).save(tmp_path / "bare", names=False)
    bare = nner_jax.load(tmp_path / "bare").predictor
    assert (len(bare.seen), len(bare.sentences)) == (0, 0)
