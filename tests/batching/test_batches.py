import zlib
from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nner_jax import Document
from nner_jax.batching import Examples, Targets, pack
from nner_jax.batching.affixes import hash_affixes
from nner_jax.batching.passages import cut_passages
from nner_jax.batching.vocabulary import UNKNOWN, Vocabulary
from nner_jax.text.words import locate_entities, split_documents
from tests.helpers import documents


@given(st.lists(st.integers(1, 512), max_size=60), st.integers(1, 512), st.integers(1, 5))
def test_each_passage_is_packed_once_into_few_shapes(sizes, row_length, rows):
    plan = pack(np.array(sizes, int), row_length, rows)
    batches = plan.batches(np.random.default_rng(0))
    placed = [passage for batch in batches for row in batch.passages for passage in row]
    assert sorted(placed) == list(range(len(sizes)))
    assert all(sum(sizes[p] for p in row) <= b.width for b in batches for row in b.passages)
    assert len({(batch.width, len(batch.passages)) for batch in batches}) <= 3
    assert len(batches) == plan.batch_count

    tight = plan.tight_batches(row_length)
    assert sorted(p for batch in tight for row in batch.passages for p in row) == sorted(placed)
    assert len({(batch.width, len(batch.passages)) for batch in tight}) <= 6
    assert _slots(tight) <= _slots(batches)


def _slots(batches):
    return sum(batch.width * len(batch.passages) for batch in batches)


def test_rows_left_over_take_small_batches():
    plan = pack(np.array([64] * 29 + [100]), row_length=64, rows_per_batch=24)
    shapes = sorted((batch.width, len(batch.passages)) for batch in plan.tight_batches(256))
    assert shapes == [(64, 4), (64, 4), (64, 24), (128, 2)]


@given(st.lists(st.integers(1, 70), min_size=1, max_size=4), st.integers(1, 3))
def test_windows_give_each_short_span_one_owner_that_holds_it(lengths, word_slots):
    edges = np.cumsum([0, *lengths])
    passages = cut_passages(edges, np.full(edges[-1], word_slots), window=26, margin=2)
    assert passages.slots.max() <= 26
    for begin, end in pairwise(edges):
        for length in range(1, 6 // word_slots + 1):
            first = np.arange(begin, end - length + 1)
            owner = passages.owner(first, first + length - 1)
            assert (passages.first[owner] <= first).all()
            assert (first + length <= passages.stop[owner]).all()


def test_a_batch_holds_each_gold_span_at_its_words():
    found = documents()
    words = split_documents(found)
    gold = sorted(locate_entities(words, found).tolist())
    labels = 1 + np.arange(len(gold))
    targets = Targets(*np.transpose(gold), labels, 1 / labels, *np.transpose(gold)[[1, 1]])
    examples = Examples(words, Vocabulary.of(words, True, 4), targets)
    seen = []
    for rows in pack(examples.passages.slots, 16, 2).batches():
        placed, layout = examples.batch(rows).targets, examples.lay_out(rows)
        for row, place in np.argwhere(placed.weight):
            first, last, label, weight, *head = (column[row, place] for column in placed.columns)
            seen.append(
                (*layout.words[row, [first, last]], label, weight, *layout.words[row, head])
            )
    assert sorted(seen) == list(zip(*targets.columns, strict=True))


def test_characters_show_the_end_and_the_beginning_of_a_word():
    vocabulary = Vocabulary.of(split_documents([Document("abcde")]), True, character_window=3)
    table = vocabulary.look_up(split_documents([Document("abcde aZ")]))
    pad, a, b, c, d, e = range(1, 7)
    assert table["characters"].tolist() == [
        [[c, d, e], [c, b, a]],
        [[pad, a, UNKNOWN], [pad, UNKNOWN, a]],
    ]


def test_affixes():
    parts = ("nf", "nfk", "nfka", "nfkapp", "12", "b12", "ab12", "pab12", "AAaaaA00", "nfkappab")
    hashes = [zlib.crc32(f"{kind}{part}".encode()) % 8192 for kind, part in enumerate(parts)]
    assert hash_affixes(["NFkappaB12"]).tolist() == [hashes]
    assert hash_affixes([]).shape == (0, len(parts))
    seen, unseen = hash_affixes(["STAT1", "STAT6"])
    assert np.flatnonzero(seen == unseen).tolist() == [0, 1, 2, 8, 9]
