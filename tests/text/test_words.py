from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nner_jax import Document
from nner_jax.text import sentence_breaks, split_words
from nner_jax.text.folding import fold
from nner_jax.text.rules import TextRules
from nner_jax.text.sentences import sentence_starts
from nner_jax.text.words import split_documents
from tests.helpers import document


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("IL-2 (p50)_x", "IL - 2 ( p50 ) _ x"),
        ("cafe\u0301 naïve", "cafe\u0301 naïve"),
        ("東京大学のIL2", "東 京 大 学 の IL2"),
        ("ที่นี่", "ที่ นี่"),
        ("a👩\u200d🔬b 🇳🇴", "a 👩\u200d🔬 b 🇳🇴"),
        ("\ufeffzero\u200bwidth\u00a0co\u00adop\r\n", "zero width co\u00adop"),
    ],
)
def test_words(text, words):
    assert split_words(text)[0] == words.split(" ")


@given(st.text())
def test_offsets_point_into_the_untouched_text_and_lose_no_letter(text):
    words, starts, ends = split_words(text)
    assert [text[start:end] for start, end in zip(starts, ends, strict=True)] == words
    assert all(end <= start for end, start in zip(ends, starts[1:], strict=False))
    assert [c for c in "".join(words) if c.isalnum()] == [c for c in text if c.isalnum()]


def test_the_latin_shortcut_follows_the_general_rule():
    for code in range(0x2030):
        text = "{0}a{0}{0}1 {0}".format(chr(code))
        assert split_words(text)[0] == split_words(text + "\nя")[0][:-1], hex(code)


def test_given_tokens_cut_words():
    assert split_words("cannot go", [(0, 3), (3, 6), (7, 9)])[0] == ["can", "not", "go"]


@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Smith met Mr. J. R. Ewing. |They left.",
        "See Fig. 3 and Lee et al. (1999), e.g. IL-2. |E. coli grew.",
        "It needs kinase C. |The U.S. Army bought 3.5 tons.",
        "It needs cyclin A. |T cells lack vitamin D. |Patients of John F. Kennedy and A. Smith do.",
        "Most cells hold more X. |Cells of director J. Smith and protein A. B. Lee do not.",
        '"Why?" she asked. |"Because!" |He left.',
        "Acme Inc. Chairman Lee spoke.\r\n|It rained on\r\nall day.\r\n\r\n|next part",
        "你好。|再见！|好",
    ],
)
def test_sentences(marked):
    text = marked.replace("|", "")
    edges = [0, *sentence_starts(text), len(text)]
    assert [text[start:end] for start, end in pairwise(edges)] == marked.split("|")


def test_only_training_data_keeps_a_break_out_of_an_entity():
    example = document("I saw Mamma Mia! The Musical twice.", (6, 28, "WORK"))
    starts = split_words(example.text)[1]
    assert sentence_breaks(example, starts, keep_entities_whole=False) == {5}
    assert sentence_breaks(example, starts, keep_entities_whole=True) == set()


@pytest.mark.parametrize(
    ("typeset", "plain"),
    [("κB", "kappaB"), ("α", "alpha"), ("Δ32", "Delta32"), ("\u2010", "-"), ("ﬁbre", "fibre"),
     ("’", "'"), ("e\u0301", "é"), ("λόγος", "λόγος"), ("η", "η"), ("東", "東")],
)  # fmt: skip
def test_what_means_the_same_is_folded(typeset, plain):
    assert fold(typeset) == plain


def test_rules_change_what_a_model_reads_and_no_offset():
    text = document("✔️ Use TNF\u2010α and cyclin A. Some 😀 do.")
    old, new = (split_documents([text], rules) for rules in (TextRules(), TextRules.of([])))
    assert " ".join(new.spellings[form] for form in new.forms[:5]) == "Use TNF - alpha and"
    assert (new.starts[:2].tolist(), len(new.forms), len(new.sentence_edges)) == ([3, 7], 11, 3)
    assert (old.spellings[4], len(old.forms), len(old.sentence_edges)) == ("α", 13, 2)
    assert not TextRules.of([document("I ❤️ NY", (0, 7, "SLOGAN"))] * 2).skip_emoji


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("## The **IL-2** gene of _T cells_, `p53`", "The IL-2 gene of T cells, p53"),
        ("***Tax*** and ~~Rex~~ in [B cells](https://a.org/b_c)", "Tax and Rex in B cells"),
        ("**a *b* c**", "a b c"),
        *((text, text) for text in ("A*0201 or B*0702", "a_b_c", "2 * 3 * 4", "[3H](x)", "#1 *p")),
    ],
)
def test_markdown_is_read_as_the_text_that_it_shows(text, seen):
    words = split_documents([Document(text)], TextRules.of([]))
    found = [text[start:end] for start, end in zip(words.starts, words.ends, strict=True)]
    assert found == split_words(seen)[0]


def test_marks_stay_for_a_model_whose_entities_often_begin_with_them():
    odd = document("call __init__ now", (5, 13, "name"))
    usual = document("call __init__ now", (7, 11, "name"))
    assert not TextRules.of([odd] * 3 + [usual] * 20).skip_markup
    assert TextRules.of([odd, usual]).skip_markup
    assert TextRules.of([odd] * 3 + [usual] * 200).skip_markup
