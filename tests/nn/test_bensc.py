import jax
import jax.numpy as jnp
import numpy as np
import pytest

from nner_jax.batching import Batch
from nner_jax.config import BenscConfig
from nner_jax.nn.heads.bensc import candidates
from nner_jax.nn.heads.bensc.head import BenscHead
from nner_jax.nn.heads.spans import ChosenSpans, best_spans, label_targets, look_up, span_loss
from tests.networks import dense, random_targets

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
    batch = Batch(SEGMENTS, SEGMENTS, {}, random_targets(np.random.default_rng(0), 3, WIDTH, 3))
    init = jax.jit(lambda: head.init(jax.random.key(0), vectors, batch, method="loss"))
    return head, init(), vectors, batch


def spans_and_boundaries(head, variables, vectors, batch, threshold):
    spans = head.apply(variables, vectors, batch, threshold, len(LEGAL), method="spans")
    boundaries = head.apply(variables, vectors, batch, threshold, method="boundaries")
    return spans._replace(boundaries=boundaries)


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
            span = ChosenSpans(*(jnp.full((1, 1), value) for value in (first, last, 1)))
            return jax.nn.softmax(head.classifier(words, span, False))[0, 0, 1:]

        return head.apply(variables, method=alone)

    decode = jax.jit(
        lambda threshold: spans_and_boundaries(head, variables, vectors, batch, threshold)
    )
    counts = []
    for threshold in (1e-9, 0.01, 0.05, 1.0):
        found = jax.tree.map(np.asarray, decode(threshold))
        scores = np.zeros((3, WIDTH, WIDTH, 3))
        for row, first, last in allowed:
            if (
                boundary := found.boundaries.starts[row, first] * found.boundaries.ends[row, last]
            ) > threshold:
                scores[row, first, last - first] = boundary * classify(row, first, last)
        passing = scores.sum(axis=-1, keepdims=True) > threshold
        np.testing.assert_allclose(dense(found, WIDTH), scores * passing, rtol=1e-4)
        np.testing.assert_array_equal(found.passing, passing.sum(axis=(1, 2, 3)))
        np.testing.assert_array_equal(found.boundaries.candidates, scores.any(axis=-1).sum(axis=2))
        counts.append(found.boundaries.candidates.sum())
    assert counts[0] == len(allowed) > counts[1] > counts[3] == 0  # From overflow to nothing.


def test_the_classifier_score_is_the_product_without_its_boundaries():
    def decode(score, threshold):
        head, variables, vectors, batch = random_head(score=score)
        spans = jax.jit(lambda: spans_and_boundaries(head, variables, vectors, batch, threshold))
        return jax.tree.map(np.asarray, spans())

    product, alone = decode("product", 0.01), decode("classifier", 1e-9)
    assert 0 < product.passing.sum() <= product.boundaries.candidates.sum() < len(LEGAL)
    for row, first, last in LEGAL:
        cell = (row, first, last - first)
        scores = (
            dense(alone, WIDTH)[cell]
            * alone.boundaries.starts[row, first]
            * alone.boundaries.ends[row, last]
        )
        assert scores * (scores.sum() > 0.01) == pytest.approx(
            dense(product, WIDTH)[cell], rel=1e-4
        )
    np.testing.assert_array_equal(alone.boundaries.candidates, product.boundaries.candidates)


@pytest.mark.parametrize("capacity", [2, 100])
@pytest.mark.parametrize("per_round", [None, 1, 4, 1000])
def test_a_row_lists_the_best_cells_of_its_table_and_counts_the_rest(per_round, capacity):
    random = np.random.default_rng(0)
    priority = np.zeros((3, WIDTH, WIDTH), np.float32)
    for row, first, last in LEGAL:
        priority[row, first, last - first] = random.random()
    labels = random.dirichlet(np.ones(3), priority.shape).astype(np.float32)
    table = priority[..., None] * labels
    if per_round:
        nothing = candidates.no_spans(3, capacity, 3)
        found = candidates.classify_candidates(
            priority, lambda chosen: look_up(labels, chosen), per_round, 0.3, nothing
        )
    else:
        found = best_spans(table, SEGMENTS, 0.3, capacity)
    for row, cells in enumerate(priority):
        bar = max(0.3, np.append(np.sort(cells.ravel())[::-1], [0] * 100)[capacity])
        expected = table[row] * (cells > bar)[..., None]
        np.testing.assert_allclose(dense(found, WIDTH)[row], expected, rtol=1e-6)
        assert found.passing[row] == (cells > 0.3).sum()


@pytest.mark.parametrize("seed", range(4))
def test_training_targets_equal_brute_force(seed):
    random = np.random.default_rng(seed)
    targets = random_targets(random, 1, 12, labels=2)
    listed = list(zip(*(column[0].tolist() for column in targets[:4]), strict=True))
    roles, wanted = np.zeros((3, 12)), np.zeros((12, 12, 3))
    for first, last, label, weight in listed:
        roles[0, first] += weight
        roles[1, last] += weight
        roles[2, first : last + 1] += weight
        wanted[first, last - first, label] += weight
    wanted[..., 0] = 1 - wanted.sum(axis=-1)
    np.testing.assert_allclose(candidates.word_targets(targets, 12)[:, 0], roles, atol=1e-6)

    first, extra = np.indices((12, 12)).reshape(2, 1, -1)
    found = label_targets(targets, ChosenSpans(first, first + extra, None), 2)
    np.testing.assert_allclose(found.reshape(wanted.shape), wanted, atol=1e-6)

    guesses = np.log(random.dirichlet(np.ones(3), (1, 12, 5)))  # Some targets are longer.
    counted = random.random((1, 12, 5)) < 0.8
    expected = -(wanted[:, :5] * guesses * counted[..., None]).sum()
    assert span_loss(guesses, targets, counted) == pytest.approx(expected, rel=1e-5)

    negatives = np.asarray(candidates.paper_negatives(roles[2:] > 0))[0]
    for first, extra in np.ndindex(12, 12):
        overlaps = any(first <= j and i <= first + extra and w for i, j, _, w in listed)
        assert negatives[first, extra] == (extra + 1 < 6 and overlaps)
