from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nervaluate import Evaluator
from scipy.optimize import linear_sum_assignment
from seqeval.metrics import f1_score, precision_score, recall_score

import nner_jax
from nner_jax import Document, Entity
from nner_jax.formats import Reading
from nner_jax.formats.records import read_records
from nner_jax.scoring import USUAL_THRESHOLD
from nner_jax.scoring.curve import TRIED_THRESHOLDS, Curve, Sweep
from nner_jax.scoring.intervals import paired_difference
from nner_jax.scoring.mistakes import find_mistakes
from nner_jax.scoring.tables import remarks
from tests.helpers import document

TEXT = "a b c d e f g h"
tags = st.sampled_from(["O", "O", "B-X", "I-X", "B-Y", "I-Y"])
spans = st.sets(
    st.tuples(st.integers(0, 7), st.integers(0, 7), st.sampled_from("XY")).map(
        lambda span: (2 * min(span[:2]), 2 * max(span[:2]) + 1, span[2])
    ),
    max_size=7,
)


@given(st.lists(st.lists(st.tuples(tags, tags), min_size=1, max_size=8), min_size=1, max_size=4))
@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
def test_flat_scores_equal_seqeval(sentences):
    sides = [[[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1)]
    gold, predicted = (
        list(
            read_records(
                (("", {"tokens": ["w"] * len(row), "ner_tags": row}) for row in side),
                Reading(),
                "",
                "",
            )
        )
        for side in sides
    )
    report = nner_jax.evaluate(gold, predictions=predicted)
    for name, oracle in [
        ("precision", precision_score),
        ("recall", recall_score),
        ("f1", f1_score),
    ]:
        assert report[name] == pytest.approx(oracle(*sides, zero_division=0))


@given(spans, spans)
def test_every_breakdown_and_the_mistakes_add_up(gold, predicted):
    pair = document(TEXT, *gold), document(TEXT, *predicted)
    report = nner_jax.evaluate([pair[0]], predictions=[pair[1]])
    totals = {"gold": len(gold), "predicted": len(predicted), "correct": len(gold & predicted)}
    for count, total in totals.items():
        assert report[count] == total
        for name in ("by_label", "by_nesting", "by_words", "by_length"):
            assert sum(group[count] for group in report[name].values()) == total
    mistakes = list(find_mistakes(*pair))
    assert sorted(m.gold.key for m in mistakes if m.gold) == sorted(gold - predicted)
    assert sorted(m.predicted.key for m in mistakes if m.predicted) == sorted(predicted - gold)


def test_kinds_of_mistake():
    gold = document(TEXT, (0, 1, "X"), (2, 5, "X"), (8, 9, "X"))
    predicted = document(TEXT, (0, 1, "Y"), (2, 7, "X"), (12, 13, "Y"))
    kinds = [mistake.kind for mistake in find_mistakes(gold, predicted)]
    assert kinds == ["wrong type", "wrong boundary", "missed", "spurious"]


def test_the_threshold_lies_between_right_and_wrong_spans():
    gold = document(TEXT, (0, 1, "X"), (4, 5, "X"))
    predicted = Document(TEXT, (Entity(0, 1, "X", "a", 0.61), Entity(2, 3, "X", "b", 0.4)))
    assert 0.4 <= chosen_threshold(gold, predicted, 50) < 0.61


def test_only_much_evidence_moves_the_threshold_far():
    gold = document(TEXT, (0, 1, "X"))
    predicted = Document(TEXT, (Entity(0, 1, "X", "a", 0.9), Entity(2, 3, "X", "b", 0.8)))
    assert chosen_threshold(gold, predicted, 20) == USUAL_THRESHOLD
    assert chosen_threshold(gold, predicted, 500) == 0.8


def simulated(random, documents, sentences=1):
    """Documents differ in how hard they are; over all, two entities in three are found."""
    gold, predicted = [], []
    for number in range(documents):
        spans = [(6 * at, 6 * at + 1, "X") for at in range(3 * sentences)]
        text, skill = "A bc. " * len(spans) + str(number), random.beta(2, 1)
        gold.append(document(text, *spans))
        moved = [span if random.random() < skill else (*span[:2], "Y") for span in spans]
        predicted.append(document(text, *moved))
    return nner_jax.evaluate(gold, predictions=predicted)


@pytest.mark.parametrize(("documents", "sentences"), [(12, 1), (12, 6), (60, 1)])
def test_the_interval_holds_the_true_f1_about_as_often_as_it_says(documents, sentences):
    random = np.random.default_rng(0)
    intervals = [simulated(random, documents, sentences)["f1_interval"] for _ in range(150)]
    assert 0.9 <= np.mean([low <= 2 / 3 <= high for low, high in intervals]) < 1


def test_intervals_of_very_many_and_of_very_few_documents():
    random = np.random.default_rng(0)
    deviation = np.sqrt((1 / 18 + (1 / 6) / 3) / 3000)  # Between documents, and within them.
    low, high = simulated(random, 3000)["f1_interval"]
    assert high - low == pytest.approx(2 * 1.96 * deviation, rel=0.15)
    report = simulated(random, 1, sentences=40)
    groups = [report, report["start"], *report["by_label"].values(), *report["by_words"].values()]
    assert all(each["f1_interval"][0] <= each["f1"] <= each["f1_interval"][1] for each in groups)
    assert 0.01 < np.diff(report["f1_interval"]) < 0.3
    lucky = [document(TEXT, (0, 1, "X"), (2, 3, "X"))]
    assert nner_jax.evaluate(lucky, predictions=lucky)["f1_interval"][0] < 0.6


def test_heads_are_scored_among_the_found_entities():
    def with_heads(*spans):
        return Document(
            TEXT, tuple(Entity(a, b, "X", TEXT[a:b], head=head) for a, b, head in spans)
        )

    gold = with_heads((0, 1, (0, 1)), (2, 7, (2, 5)), (8, 11, (10, 11)), (12, 15, (12, 13)))
    found = with_heads((0, 1, (0, 1)), (2, 7, (4, 5)), (8, 11, (8, 9)))
    heads = nner_jax.evaluate([gold], predictions=[found])["heads"]
    assert heads.pop("several_words") == {"entities": 2, "accuracy": 0.5, "last_word": 0.5}
    assert heads == {"entities": 3, "accuracy": 2 / 3, "last_word": 2 / 3}


def test_predictions_pair_by_text_in_any_order():
    first, second = document("a b", (0, 1, "X")), document("c d", (2, 3, "X"))
    assert nner_jax.evaluate([first, second], predictions=[second, first])["f1"] == 1
    with pytest.raises(nner_jax.InputError, match="no prediction has the text"):
        nner_jax.evaluate([first, second], predictions=[first])
    with pytest.raises(nner_jax.InputError, match="has no gold document"):
        nner_jax.evaluate([first], predictions=[first, second])


@pytest.mark.parametrize(
    ("documents", "lead", "rates"),
    [(12, 0, (0, 0.09)), (60, 0, (0.015, 0.09)), (60, 0.2, (0.7, 1))],
)
def test_p_values_by_simulation(documents, lead, rates):
    """Equal systems differ at 0.05 one time in twenty, though each varies from text to text."""
    random, rejected = np.random.default_rng(0), []
    for _ in range(200):
        hardness = random.uniform(0.3, 0.6, (documents, 1))
        correct = random.binomial(
            4, hardness + np.array([lead, 0]) + random.uniform(-0.2, 0.2, (documents, 2))
        )
        found = paired_difference(correct.astype(float), np.full((documents, 2), 8.0))
        rejected.append(found["p_value"] < 0.05)
        low, high = found["difference_interval"]
        assert rejected[-1] != (low <= 0 <= high)
    assert rates[0] <= np.mean(rejected) <= rates[1]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=7))
def test_on_tiny_sets_the_interval_and_the_p_value_agree(correct):
    for table in np.array(correct, float), np.sort(correct) + np.array([0.0, 1.0]):
        found = paired_difference(table, np.full(table.shape, 10.0))
        low, high = found["difference_interval"]
        assert (found["p_value"] < 0.05) != (low <= 0 <= high)


@given(spans, spans)
def test_partial_matches_are_as_many_as_can_be(gold, predicted):
    sides = [[document(TEXT, *own)] for own in (gold, predicted)]
    scores = nner_jax.evaluate(sides[0], predictions=sides[1])["partial"]
    fits = [[a[2] == b[2] and a[0] < b[1] and b[0] < a[1] for b in predicted] for a in gold]
    table = np.array(fits, int).reshape(len(gold), len(predicted))
    most = table[linear_sum_assignment(table, maximize=True)].sum()
    assert [scores[x] for x in ("gold", "predicted", "correct")] == [*table.shape, most]


def test_partial_and_macro_scores_equal_nervaluate():
    """The definitions agree where a prediction overlaps at most one entity, and the reverse."""
    random, sides = np.random.default_rng(0), ([], [])
    for _, side in product(range(200), sides):
        first, last = np.sort(random.integers(0, 3, (2, 3)), axis=0) + np.arange(0, 9, 3)
        own = zip(first.tolist(), last.tolist(), random.choice(list("XXYZ"), 3), strict=True)
        side.append(
            [{"start": a, "end": b, "label": x} for a, b, x in own if random.random() < 0.8]
        )
    theirs = Evaluator(*sides, tags=list("XYZ"), loader="dict").evaluate()
    gold, predicted = (
        [
            document(f"abcdefghi {n}", *((x["start"], x["end"] + 1, x["label"]) for x in own))
            for n, own in enumerate(side)
        ]
        for side in sides
    )
    ours = nner_jax.evaluate(gold, predictions=predicted)
    assert ours["partial"]["f1"] > ours["f1"] + 0.1
    for name in ("precision", "recall", "f1"):
        assert ours["partial"][name] == pytest.approx(getattr(theirs["overall"]["ent_type"], name))
    by_label = [each["strict"].f1 for each in theirs["entities"].values()]
    assert ours["macro_f1"] == pytest.approx(np.mean(by_label))


def test_a_report_on_little_gold_says_so_and_names_folds():
    def advises(count):
        gold = [document(f"{TEXT} {n}", (0, 1, "X"), (2, 3, "X")) for n in range(count)]
        report = nner_jax.evaluate(gold, predictions=[document(x.text, (0, 1, "X")) for x in gold])
        return any("data.folds" in line for line in remarks(report))

    assert [advises(8), advises(200)] == [True, False]


def test_a_baseline_is_compared_on_the_same_documents():
    gold = [document(f"{TEXT} {n}", (0, 1, "X"), (2, 3, "X")) for n in range(30)]
    half = [document(each.text, (0, 1, "X")) for each in gold]
    other = nner_jax.evaluate(gold, predictions=gold, baseline=half[::-1])["baseline"]
    assert (other["f1"], other["difference"]) == pytest.approx((2 / 3, 1 / 3))
    assert other["p_value"] < 0.01
    assert nner_jax.evaluate(gold, predictions=half, baseline=half)["baseline"]["p_value"] == 1


def chosen_threshold(gold, predicted, copies):
    curve = Curve(TRIED_THRESHOLDS)
    for _ in range(copies):
        curve.add(gold, Sweep.of_ready(predicted))
    return curve.best_threshold()
