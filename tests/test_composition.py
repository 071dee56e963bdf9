"""The composed form's recursions and the best derivation, against plain enumeration."""

import functools
import json

import jax
import numpy as np
import pytest

import nner_jax
from nner_jax import InputError
from nner_jax.heads.chart import right_share
from nner_jax.heads.composition import fill_heads, pass_cells
from nner_jax.heads.derivations import best_derivations
from tests import helpers
from tests.helpers import ROOT, documents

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


def nodes(tree):
    """The spans of a parse, its own last."""
    if isinstance(tree[0], int):
        return [tuple(tree)]
    left, right = map(nodes, tree)
    assert left[-1][1] <= right[-1][0]
    return [*left, *right, (left[-1][0], right[-1][1])]


def test_heads_are_learned_and_scored(tmp_path):
    # Neither the first nor the last word is always right.
    lines = [
        "[X the cup of [Y tea]] fell",
        "we met [X [Y Ann] and Bo]",
        "[X red car] go",
        "[X a b-c d]",
    ]
    heads = {"the cup of tea": "cup", "Ann and Bo": "Ann", "red car": "car", "a b-c d": "b-c"}
    records = []
    for each in documents(lines):
        entities = []
        for e in each.entities:
            at = each.text.index(word := heads.get(e.text, e.text), e.start)
            entities.append(
                {
                    "start": e.start,
                    "end": e.end,
                    "label": e.label,
                    "text": e.text,
                    "head": [at, at + len(word)],
                }
            )
        records.append({"text": each.text, "tokens": each.text.split(), "entities": entities})
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    config = helpers.tiny_config(tmp_path / "a.jsonl")
    config.encoder.characters, config.head.form = False, "composed"
    report = nner_jax.train(config, tmp_path / "run")["dev"]
    assert report["heads"]["several_words"] == {"entities": 4, "accuracy": 1, "last_word": 0.25}
    gold = nner_jax.read(tmp_path / "a.jsonl")
    found = nner_jax.load(tmp_path / "run").predict(gold, parse=True)
    assert [e.head for d in found for e in d.entities] == [e.head for d in gold for e in d.entities]


@pytest.mark.parametrize("model", ["trained", "released"])
def test_a_parse_covers_its_entity_and_holds_the_inner_ones(model, trained, corpus, cli, tmp_path):
    folder = trained if model == "trained" else ROOT / "tests/fixtures/version_1/lstm_rbm"
    flags = "predict", f"--model={folder}", f"--input={corpus}"
    assert '"head"' not in cli(*flags)[1]
    cli(*flags, "--parse", f"--output={tmp_path / 'a.jsonl'}")
    found = nner_jax.read(tmp_path / "a.jsonl")
    assert helpers.keys(found) == helpers.keys(documents())
    for each in found:
        _, starts, ends = nner_jax.text.split_words(each.text)
        for entity in each.entities:
            spans = nodes(entity.parse)
            words = [x for x in zip(starts, ends, strict=True) if entity.start <= x[0] < entity.end]
            inner = [
                (e.start, e.end)
                for e in each.entities
                if entity.start <= e.start < e.end <= entity.end
            ]
            assert (len(spans), entity.head in words) == (2 * len(words) - 1, True)
            assert {*words, *inner} <= set(spans)
    cli(*flags, "--parse", f"--output={tmp_path / 'a.html'}")
    assert (tmp_path / "a.html").read_text().count('class="parse"') == 8


def test_bensc_cannot_parse():
    with pytest.raises(InputError, match="needs the RBM head"):
        nner_jax.load(ROOT / "tests/fixtures/version_1/transformer_bensc").predict("a", parse=True)
