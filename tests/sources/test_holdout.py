"""Held-out documents, folds, and what a small run says of itself."""

import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nner_jax
from nner_jax import Document, Entity, InputError
from nner_jax.cli import parsing
from nner_jax.config import resolve
from nner_jax.sources.holdout import folds_of, hold_out
from nner_jax.sources.splits import load_splits
from nner_jax.text.dividing import sentences_of
from tests import helpers
from tests.helpers import documents, named

LINES = [f"We saw [X gene {number}] here." for number in range(400)]


def texts(found):
    return {each.text for each in found}


@given(st.integers(60, 300), st.integers(0, 5), st.randoms())
def test_a_text_keeps_its_side_when_more_is_annotated(count, seed, random):
    earlier = documents(LINES[:count]) + [Document(each.text) for each in documents(LINES[350:])]
    later = documents(LINES) + documents([line.upper().replace(" H", "  H") for line in LINES])
    random.shuffle(later)
    (train, dev), (more_train, more_dev) = (hold_out(each, 0.2, seed) for each in (earlier, later))
    assert texts(train) < texts(more_train)
    assert texts(dev) < texts(more_dev)
    assert 100 < len(more_dev) < 220
    assert len({"".join(text.lower().split()) for text in texts(more_dev)}) == len(more_dev) / 2


def test_the_seed_changes_the_split_and_neither_side_is_left_without_entities():
    assert hold_out(documents(LINES), 0.1, 0) != hold_out(documents(LINES), 0.1, 1)
    for seed in range(20):
        assert [len(side) for side in hold_out(documents(LINES[:2]), 0.5, seed)] == [1, 1]
    with pytest.raises(InputError, match="too few to hold out"):
        hold_out(documents(LINES[:1] * 3), 0.1, 0)


def test_one_document_is_divided_with_its_tokens_tags_and_heads(tmp_path):
    rows = "".join(f"{n}\tCD\tO\nT-cell\tNN\tB-X\n.\t.\tO\n\n" for n in range(40))
    (tmp_path / "one").write_text("-DOCSTART-\n\n" + rows.replace("\tCD", "th\tCD"))
    (whole,) = nner_jax.read(tmp_path / "one")
    headed = tuple(dataclasses.replace(e, head=(e.end - 4, e.end)) for e in whole.entities)
    train, dev = hold_out([dataclasses.replace(whole, entities=headed)], 0.2, 0)
    assert len(train) + len(dev) == len(sentences_of(whole)) == 40 > len(train)
    for each in train + dev:
        assert [each.text[slice(*token)] for token in each.tokens[1:]] == ["T-cell", "."]
        assert (each.tags, named([each])) == (("CD", "NN", "."), [[("T-cell", "X")]])
        assert each.text[slice(*each.entities[0].head)] == "cell"


def test_folds_hold_out_each_text_once_and_keep_copies_together():
    found = documents(LINES[:10] * 2 + ["Nothing."])
    folds = folds_of(found, 5, seed=0)
    assert sorted(len(held) for _, held in folds) == [4, 4, 4, 4, 5]
    assert all(texts(train) == texts(found) - texts(held) for train, held in folds)
    with pytest.raises(InputError, match="too few to make 11"):
        folds_of(found, 11, seed=0)


def test_training_data_may_be_several_paths_and_documents(corpus, tmp_path):
    other = helpers.write_corpus(tmp_path / "other.jsonl", documents(LINES[:3]))
    _, given = parsing.parse(
        ["--config=custom", *(f"--config.data.train={x}" for x in (corpus, other))]
    )
    mixed = {"data.train": [corpus, *documents(LINES[:3])]}
    for overrides in (given["overrides"], mixed):
        splits = load_splits(resolve("custom", overrides | {"data.dev": helpers.DEV}).data, 0)
        assert named(splits.train) == named(documents() + documents(LINES[:3]))
    wrong = Document("ab", (Entity(0, 5, "X", "ab"),))
    for train, message in [([corpus, wrong], r"data.train\[1\]: .* outside"), ([5], "holds 5")]:
        with pytest.raises(InputError, match=message):
            load_splits(resolve("custom", {"data.train": train}).data, 0)
