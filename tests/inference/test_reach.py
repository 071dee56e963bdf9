import dataclasses

from nner_jax.inference.reach import REASONS, out_of_reach
from tests.batching.test_pieces import LEXICONS, shown
from tests.helpers import document


def test_a_span_cannot_cross_sentences_that_share_a_passage():
    lexicon = dataclasses.replace(LEXICONS["like XLM-R"], context=24)
    gold = [document("x x", (0, 3, "A"), sentences=((0, 1), (2, 3)))]
    examples, _ = shown(lexicon, gold)
    assert len(examples.passages.first) == 1
    assert REASONS[out_of_reach(examples, gold, ["A"], None)[0]] == "across_sentences"
