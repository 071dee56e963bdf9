"""The composed form's recursions and the best derivation, against plain enumeration."""

import functools

import jax
import numpy as np
import pytest

from nner_jax.nn.heads.rbm.chart import right_share
from nner_jax.nn.heads.rbm.composition import fill_heads, pass_cells
from nner_jax.nn.heads.rbm.derivations import best_derivations

WIDTH, LENGTHS = 6, 5
SPANS = [(i, j) for i in range(WIDTH) for j in range(i, min(i + LENGTHS, WIDTH))]


def derivations(i, j, right_heads, bonus):
    """Every derivation of a span, as (score, head word, last word of the left part)."""
    if i == j:
        yield bonus(i, j), i, i
    for k in range(i, j):
        share = right_heads(i, k, j)
        for left, left_head, _ in derivations(i, k, right_heads, bonus):
            for right, right_head, _ in derivations(k + 1, j, right_heads, bonus):
                yield left + right + bonus(i, j) + np.log(share), right_head, k
                yield left + right + bonus(i, j) + np.log(1 - share), left_head, k


def test_every_split_gives_the_same_distribution_over_head_words():
    strengths = 2 * np.random.default_rng(0).normal(size=WIDTH)
    totals, heads = fill_heads(strengths[None], np.eye(WIDTH)[None], LENGTHS)
    weights = np.exp(strengths)

    def right_heads(i, k, j):
        return weights[k + 1 : j + 1].sum() / weights[i : j + 1].sum()

    for i, j in SPANS:
        found = list(derivations(i, j, right_heads, lambda i, j: 0))
        assert totals[j - i, 0, i] == pytest.approx(np.log(weights[i : j + 1].sum()), abs=1e-5)
        for split in {k for *_, k in found}:
            scores, words = zip(*((s, word) for s, word, k in found if k == split), strict=True)
            expected = np.bincount(words, np.exp(scores), WIDTH)
            np.testing.assert_allclose(heads[j - i, 0, i], expected / expected.sum(), atol=1e-5)


@pytest.mark.parametrize("upward", [True, False])
def test_the_passes_equal_the_plain_recursion(upward):
    random, segments = np.random.default_rng(0), [1, 1, 1, 1, 1, 1, 2, 2, 0]
    own, kernel = random.normal(size=(LENGTHS, 1, 9, 3)), random.normal(size=(6, 3))

    def is_legal(i, j):
        return 0 <= i <= j < 9 and j - i < LENGTHS and segments[i] == segments[j] > 0

    @functools.cache
    def cell(i, j):
        if not is_legal(i, j):
            return np.zeros(3)
        others = (cell(i, j - 1), cell(i + 1, j)) if upward else (cell(i, j + 1), cell(i - 1, j))
        return np.maximum(own[j - i, 0, i] + np.concatenate(others) @ kernel, 0)

    legal = np.array([[[is_legal(i, i + extra) for i in range(9)]] for extra in range(LENGTHS)])
    expected = [[[cell(i, i + extra) for i in range(9)]] for extra in range(LENGTHS)]
    np.testing.assert_allclose(pass_cells(own, kernel, legal, upward), expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_best_derivation_is_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    cells = random.dirichlet(np.ones(3), (LENGTHS, 1, WIDTH)).transpose(0, 3, 1, 2)
    matrix, bonus = random.dirichlet(np.ones(3), 3), random.random((LENGTHS, 1, WIDTH)) ** 4
    share = functools.partial(right_share, matrix)
    splits, heads = jax.jit(lambda x, y: best_derivations(x, share, y))(cells, bonus)

    def right_heads(i, k, j):
        left, right = cells[k - i, :, 0, i], cells[j - k - 1, :, 0, k + 1]
        return left @ matrix @ right / (left @ matrix @ right + right @ matrix @ left)

    for i, j in SPANS:
        _, head, split = max(derivations(i, j, right_heads, lambda i, j: bonus[j - i, 0, i]))
        assert (i + heads[0, i, j - i], i + splits[0, i, j - i]) == (head, split)
