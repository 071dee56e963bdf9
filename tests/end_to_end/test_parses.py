import json
import re

import pytest

import nner_jax
from nner_jax import InputError
from nner_jax.text.tokeniser import split_words
from tests import helpers
from tests.helpers import ROOT, documents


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
    config.encoder.characters = False
    config.data.update(dev=documents(["go [X red car]"]), test="")
    nner_jax.train(config, tmp_path / "run")
    report = nner_jax.evaluate(tmp_path / "a.jsonl", tmp_path / "run")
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
        _, starts, ends = split_words(each.text)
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


def test_a_mark_or_a_function_word_heads_nothing():
    text = "The Bank of England (BoE) met the Ministry of Trade and Industry at Smith & Sons, Inc."
    (document,) = nner_jax.load("english").predict(text, parse=True, threshold=1e-4, overlap="any")
    longer = [entity for entity in document.entities if re.search(r"[A-Z][a-z]{3}", entity.text)]
    heads = {text[slice(*entity.head)] for entity in longer}
    assert len(longer) > 10
    assert heads.isdisjoint(["of", "and", "the", "The", "at", "(", ")", "&", ",", "."])
