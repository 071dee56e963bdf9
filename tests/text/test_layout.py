"""Raw text with lines, cells, citations and URLs, and scripts whose particles join names."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nner_jax import Document
from nner_jax.text import TextRules
from nner_jax.text.words import locate_entities, split_documents
from tests.helpers import documents

PROSE = (
    "The University of Texas said on Monday that Tim Cook had met Ann Lee in New York, where the "
    "NF-kappa B Site Society holds a yearly fair. Both left for San Diego after a long debate on "
    "IL-2 receptor alpha chain and Jurkat T cells."
)


def sentences(text):
    words = split_documents([Document(text)], TextRules.of([]))
    edges = words.sentence_edges
    return [
        text[a:b] for a, b in zip(words.starts[edges[:-1]], words.ends[edges[1:] - 1], strict=True)
    ]


@given(
    st.integers(25, 130), st.sampled_from(["\n", "\r\n", " \n", "\n    ", "\n> "]), st.booleans()
)
def test_wrapped_prose_has_the_sentences_of_one_line(width, ending, has_heading):
    text = ending.join(
        ["Results"] * has_heading + textwrap.wrap(PROSE, width, break_on_hyphens=False)
    )
    found = [each.replace(ending, " ") for each in sentences(text)]
    assert found == ["Results"] * has_heading + sentences(PROSE)


@pytest.mark.parametrize(
    "marked",
    [
        "Cell types sorted¦\nmonocytes¦\nT cells¦\nperipheral blood B cells¦\nneutrophils",
        "STAT3¦\nGATA1¦\nIL-12¦\nThese were cut.",
        "Role of IL-2¦\nT cells were sorted and then washed twice in the cold.",
        "We met:¦\n-¦ Ann Lee¦\n-¦ the Bank of\n  Peru, which is in Lima and very old.",
        "Gene¦\tCell line¦\nIL-2¦\tJurkat cells",
        "|¦ IL-2¦ |¦ Jurkat cells¦ |¦\n|¦ Tax¦ |¦ HeLa¦ |",
        "IL-2¦    Jurkat cells¦  4.1¦\nGATA-1¦  K562 cells¦    2.0",
        "The IL-2\ngene is active in all T cells.",
        "It  is  justified  in  New  York  and  in\nSan  Diego  as  well.",
        "北京大学位于北京市海淀区，是中国\n最早的国立大学。",
        "Use PU.1 DNA at 2.5 M, as in Fig.3 B or Nkx2.5 Expression.",
        "Он жил в г. Москве на ул. Ленина, д. 5.¦ Это было в 1990 г.¦ Потом уехал.",
    ],
)
def test_where_sentences_end(marked):
    assert sentences(marked.replace("¦", "")) == [each.strip() for each in marked.split("¦")]


@pytest.mark.parametrize("mark", ["[12]", " [1,2]", "[1][2]", "12", "16,17", "4–6", "¹²", "¹,³"])
@pytest.mark.parametrize("word", ["cells", "GATA-3"])
def test_a_citation_is_not_read(word, mark):
    assert sentences(f"It needs {word}.{mark} T cells grow.") == [
        f"It needs {word}.",
        "T cells grow.",
    ]


def test_a_url_is_one_token_unless_training_entities_lie_in_one():
    text = "See https://a.org/x?gene=STAT3, or ann@b.org."
    words = split_documents([Document(text)])
    free = [
        text[at] for at, held in zip(words.starts, words.continues_token, strict=False) if not held
    ]
    assert "".join(free) == "Sh,oa."
    assert TextRules.of(documents(["See [U https://a.org/x]."])).whole_urls
    assert not TextRules.of(documents(["See https://[D a.org]/x."] * 2)).whole_urls


def test_a_script_is_read_letter_by_letter_if_its_entities_end_inside_words():
    korean = documents(["[PS 한도윤]은 [OG KBS]가 있는 [LC 서울]에 갔다. Hello"])
    rules = TextRules.of(korean)
    words = split_documents(korean, rules)
    assert rules.scripts == ("Hangul",)
    assert (locate_entities(words, korean) >= 0).all()
    assert "Hello" in words.spellings
    assert not TextRules.of(documents(["[LC 서울] 에 [X Ta]x"])).scripts


@pytest.mark.parametrize("unit", ["a\n", " ", "|", ".1", ".[1]", "a@", "www.", "1,", "a b c d\n"])
def test_a_long_repetition_keeps_every_letter(unit):
    """A pattern that backtracks would never finish."""
    assert "".join(sentences(unit * 50_000)).count("a") == unit.count("a") * 50_000
