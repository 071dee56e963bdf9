import functools

import jax
import numpy as np
import pytest
from jax.test_util import check_grads

from nner_jax.batching import Labels, gold_targets
from nner_jax.nn.heads.rbm.chart import fill_chart, find_known, hash_entities
from nner_jax.nn.heads.rbm.head import _undersample
from nner_jax.text.words import split_documents
from tests.helpers import documents


def recursive_chart(words, modification, known):
    """The paper's recursion for one sentence; `words` is [word, label], `known` a set of spans."""

    @functools.cache
    def cell(i, j):
        if i == j:
            return words[i]
        total, normaliser = 0, 0
        for k in range(i, j):
            left, right = cell(i, k), cell(k + 1, j)
            right_heads = 1 if modification is None else left @ modification @ right
            left_heads = 1 if modification is None else right @ modification @ left
            tau = np.exp(((i, k) in known) + ((k + 1, j) in known) + 1)
            total += tau * (left_heads * left + right_heads * right) / (left_heads + right_heads)
            normaliser += tau
        return total / normaliser

    return cell


def random_inputs(seed, lengths, width, labels=4, rows=2):
    random = np.random.default_rng(seed)
    words = random.dirichlet(np.full(labels, 0.5), (rows, width)).transpose(2, 0, 1)
    modification = random.dirichlet(np.ones(labels), labels)
    return words, modification, random.random((lengths, rows, width)) < 0.3


@pytest.mark.parametrize("modified", [True, False])
@pytest.mark.parametrize(("lengths", "width"), [(1, 1), (2, 2), (4, 9), (7, 7)])
def test_the_chart_equals_the_plain_recursion(lengths, width, modified):
    for seed in range(3):
        words, modification, known = random_inputs(seed, lengths, width)
        modification = modification if modified else None
        chart = np.asarray(jax.jit(fill_chart)(words, modification, known))
        for row in range(words.shape[1]):
            spans = {(first, first + extra) for extra, first in np.argwhere(known[:, row])}
            cell = recursive_chart(words[:, row].T, modification, spans)
            for extra in range(lengths):
                for first in range(width - extra):
                    expected = cell(first, first + extra)
                    np.testing.assert_allclose(chart[extra, :, row, first], expected, atol=1e-6)


def test_the_gradient_passes_a_numerical_check():
    words, modification, known = random_inputs(0, lengths=4, width=6)
    with jax.enable_x64():
        chart = jax.jit(lambda words, modification: fill_chart(words, modification, known))
        check_grads(chart, (words, modification), order=1, modes=["rev"], eps=1e-6)


def test_known_spans_are_exactly_the_training_entities():
    training = documents(["[X [Y b] c] a [X a b c d]"])
    corpus = split_documents(training)
    gold = gold_targets(corpus, training, Labels.of(training))
    other = split_documents(documents(["c b c a b c d"]))
    found = find_known(
        jax.numpy.asarray(hash_entities(corpus, gold, 3)), other.hashes[other.forms][None], 3
    )
    assert np.argwhere(found[:, 0]).tolist() == [[0, 1], [0, 4], [1, 1], [1, 4]]


def test_undersampling_keeps_entities_and_draws_negatives_of_their_length():
    gold = np.zeros((50, 100, 3), bool)
    gold[:, 0, 0] = gold[:10, 0, 1] = True
    kept = np.asarray(_undersample(jax.random.key(0), gold, np.ones_like(gold), rate=20))
    assert kept[gold].all()
    assert (kept & ~gold).sum(axis=(0, 1)) == pytest.approx([1000, 200, 0], rel=0.2)
