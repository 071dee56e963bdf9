from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score, precision_score, recall_score

import nner_jax
from nner_jax import Document, Entity, nesting
from nner_jax.formats import Reading
from nner_jax.formats.checks import Source
from nner_jax.formats.token_records import parse_hugging_face
from nner_jax.scoring import best_threshold
from nner_jax.scoring.mistakes import find_mistakes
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
    source = Source("test", "", Reading())
    gold, predicted = (
        [parse_hugging_face({"tokens": ["w"] * len(row), "ner_tags": row}, source) for row in side]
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


@given(spans)
def test_nesting_equals_brute_force(chosen):
    entities = document(TEXT, *chosen).entities
    pairs = [pair for a, b in combinations(entities, 2) for pair in ((a, b), (b, a))]
    inside = {e for a, b in pairs if a.start <= b.start and b.end <= a.end for e in (a, b)}
    assert nesting.nested(entities) == inside
    assert nesting.crossing(entities) == len(
        {b for a, b in pairs if a.start < b.start < a.end < b.end}
    )
    assert nesting.depth(entities) == max(
        sum(e.start <= at < e.end for e in entities) for at in range(len(TEXT))
    )


def test_kinds_of_mistake():
    gold = document(TEXT, (0, 1, "X"), (2, 5, "X"), (8, 9, "X"))
    predicted = document(TEXT, (0, 1, "Y"), (2, 7, "X"), (12, 13, "Y"))
    kinds = [mistake.kind for mistake in find_mistakes(gold, predicted)]
    assert kinds == ["wrong type", "wrong boundary", "missed", "spurious"]


def test_the_threshold_lies_between_right_and_wrong_spans():
    gold = document(TEXT, (0, 1, "X"), (4, 5, "X"))
    predicted = Document(TEXT, (Entity(0, 1, "X", "a", 0.61), Entity(2, 3, "X", "b", 0.2)))
    threshold, counts = best_threshold([(gold, predicted)])
    assert (threshold, counts.gold, counts.predicted, counts.correct) == (0.4, 2, 1, 1)


def test_predictions_pair_by_text_in_any_order():
    first, second = document("a b", (0, 1, "X")), document("c d", (2, 3, "X"))
    assert nner_jax.evaluate([first, second], predictions=[second, first])["f1"] == 1
    with pytest.raises(nner_jax.InputError, match="no prediction has the text"):
        nner_jax.evaluate([first, second], predictions=[first])
    with pytest.raises(nner_jax.InputError, match="has no gold document"):
        nner_jax.evaluate([first], predictions=[first, second])
