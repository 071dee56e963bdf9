import jax
import jax.numpy as jnp
import numpy as np
import pytest

from nner_jax.batching import Batch
from nner_jax.config import BenscConfig
from nner_jax.heads import BenscHead, candidates
from nner_jax.heads.candidates import Candidates

WIDTH = 9
# Several sentences, one of a single word; one full row; one empty row.
SEGMENTS = np.array([[1, 1, 1, 1, 2, 3, 3, 0, 0], [1] * WIDTH, [0] * WIDTH])
LEGAL = [
    (row, first, last)
    for row, first, last in np.ndindex(3, WIDTH, WIDTH)
    if first <= last and SEGMENTS[row, first] == SEGMENTS[row, last] > 0
]


def random_head(**settings):
    head = BenscHead(BenscConfig(hidden_size=8, **settings), label_count=3)
    vectors = 3 * jax.random.normal(jax.random.key(1), (3, WIDTH, 6))
    batch = Batch(SEGMENTS, SEGMENTS, {}, np.zeros((3, WIDTH, WIDTH), int))
    init = jax.jit(lambda: head.init(jax.random.key(0), vectors, batch, method="loss"))
    return head, init(), vectors, batch


@pytest.mark.parametrize(
    ("span_vector", "prune_gaps"),
    [("pooling", False), ("pooling_and_ends", True), ("block", False)],
)
def test_top_k_decoding_equals_exhaustive_decoding(span_vector, prune_gaps):
    head, variables, vectors, batch = random_head(span_vector=span_vector, prune_gaps=prune_gaps)
    allowed = LEGAL
    if prune_gaps:
        inside = jax.nn.sigmoid(head.apply(variables, method=lambda h: h.inside(vectors, False)))
        allowed = [(row, i, j) for row, i, j in LEGAL if inside[row, i : j + 1].min() >= 0.1]
        assert len(allowed) < len(LEGAL)

    @jax.jit
    def classify(row, first, last):
        def alone(head):  # The other words are hidden, so nothing outside the span can count.
            inside = (first <= jnp.arange(WIDTH)) & (jnp.arange(WIDTH) <= last)
            words = head.classifier.prepare(vectors[row][None] * inside[:, None])
            span = Candidates(*(jnp.full((1, 1), value) for value in (first, last, 1)))
            return jax.nn.softmax(head.classifier(words, span, False))[0, 0, 1:]

        return head.apply(variables, method=alone)

    decode = jax.jit(
        lambda threshold: head.apply(variables, vectors, batch, threshold, method="spans")
    )
    counts = []
    for threshold in (1e-9, 0.01, 0.05, 1.0):
        found = jax.tree.map(np.asarray, decode(threshold))
        scores, labels = np.zeros(found.scores.shape), np.zeros(found.scores.shape, int)
        for row, first, last in allowed:
            if (boundary := found.starts[row, first] * found.ends[row, last]) > threshold:
                probabilities = np.asarray(classify(row, first, last))
                scores[row, first, last - first] = boundary * probabilities.max()
                labels[row, first, last - first] = probabilities.argmax()
        np.testing.assert_allclose(found.scores, scores, rtol=1e-4)
        np.testing.assert_array_equal(found.labels, labels)
        np.testing.assert_array_equal(found.candidates, (scores > 0).sum(axis=2))
        counts.append(found.candidates.sum())
    assert counts[0] == len(allowed) > counts[1] > counts[3] == 0  # From overflow to nothing.


def test_the_classifier_score_is_the_product_without_its_boundaries():
    def decode(score, threshold):
        head, variables, vectors, batch = random_head(score=score)
        spans = jax.jit(lambda: head.apply(variables, vectors, batch, threshold, method="spans"))
        return jax.tree.map(np.asarray, spans())

    product, alone = decode("product", 0.01), decode("classifier", 0.9)
    assert 0 < product.candidates.sum() < len(LEGAL)
    for row, first, last in LEGAL:
        cell = (row, first, last - first)
        boundary = alone.starts[row, first] * alone.ends[row, last]
        assert alone.scores[cell] * boundary == pytest.approx(product.scores[cell], rel=1e-4)
    np.testing.assert_array_equal(alone.labels, product.labels)
    np.testing.assert_array_equal(alone.candidates, product.candidates)


@pytest.mark.parametrize("capacity", [1, 4, 1000])
def test_the_capacity_never_changes_the_result(capacity):
    random = np.random.default_rng(0)
    priority = (random.random((3, 5, 5)) * (random.random((3, 5, 5)) < 0.5)).astype(np.float32)
    table = random.dirichlet(np.ones(3), (3, 5, 5)).astype(np.float32)
    scores, labels = candidates.classify_candidates(
        priority, lambda chosen: candidates.look_up(table, chosen), capacity
    )
    np.testing.assert_allclose(scores, priority * table.max(axis=-1), rtol=1e-6)
    np.testing.assert_array_equal(labels, table.argmax(axis=-1) * (priority > 0))


@pytest.mark.parametrize("seed", range(4))
def test_training_targets_equal_brute_force(seed):
    random = np.random.default_rng(seed)
    spans = [sorted(pair) for pair in random.integers(0, 12, (2, 2)).tolist()]
    gold = np.zeros((1, 12, 12), int)
    for first, last in spans:
        gold[0, first, last - first] = 2
    starts, ends = candidates.gold_boundaries(gold)
    assert set(np.flatnonzero(starts)) == {first for first, _ in spans}
    assert set(np.flatnonzero(ends)) == {last for _, last in spans}
    negatives = np.asarray(candidates.paper_negatives(gold))[0]
    for first, extra in np.ndindex(12, 12):
        overlaps = any(first <= last and start <= first + extra for start, last in spans)
        assert negatives[first, extra] == (extra + 1 < 6 and overlaps)
