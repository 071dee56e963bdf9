"""Finding the names of a list."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nner_jax import Document
from nner_jax.formats.lists import ListedName
from nner_jax.names.matching import Names
from tests.helpers import named

WORDS = st.lists(st.sampled_from(["a", "b", "cd", "+", "猫"]), min_size=1, max_size=3)


def names_of(entries):
    return Names([ListedName(*entry.split("/")) for entry in entries], "test")


def found(names, text, overlap="nested"):
    return named(names_of(names).added_to([Document(text)], overlap))[0]


@given(st.lists(WORDS, min_size=1, max_size=6), st.lists(WORDS, max_size=5))
def test_matches_are_those_of_brute_force(names, texts):
    listed = names_of(f"{' '.join(name)}/X" for name in names)
    matched = listed.matches([Document(" ".join(words)) for words in texts])
    for words, entities in zip(texts, matched, strict=True):
        spans = itertools.combinations(range(len(words) + 1), 2)
        expected = [" ".join(words[a:b]) for a, b in spans if words[a:b] in names]
        assert sorted(entity.text for entity in entities) == sorted(expected)


def test_case_counts_only_in_short_names_with_a_capital():
    text = "LIDOCAINE may, in May, treat all with ALL."
    assert found(["Lidocaine/C", "May/D", "ALL/E"], text) == [
        ("LIDOCAINE", "C"),
        ("May", "D"),
        ("ALL", "E"),
    ]


def test_overlap_decides_on_inner_names_and_a_name_may_have_two_labels():
    names, text = ["NF-kappaB site/DNA", "NF-kappaB/A", "NF-kappaB/B"], "An NF‐κB site."
    assert found(names, text) == [("NF‐κB site", "DNA"), ("NF‐κB", "A"), ("NF‐κB", "B")]
    assert found(names, text, "flat") == [("NF‐κB site", "DNA")]
    assert found(["St. Louis/L", "Rome/L"], "St. Louis. St\n\nLouis, Romeo") == [("St. Louis", "L")]


@pytest.mark.parametrize(
    "spellings",
    [
        ("IL-2", "IL2", "IL 2"),
        ("L-DOPA", "L-Dopa", "l-dopa"),
        ("St. Ives", "St Ives"),
        ("Orin, Inc", "Orin Inc"),
        ("U.S. Steel", "US Steel"),
        ("São Tomé", "Sao Tome", "SAO TOME"),
        ("Łódź", "Lodz"),
        ("health care", "health-care", "healthcare"),
        ("Wal-Mart", "Walmart"),
    ],
)
def test_any_spelling_finds_the_others(spellings):
    for listed, written in itertools.product(spellings, repeat=2):
        assert found([f"{listed}/X"], f"We saw {written} there") == [(written, "X")]


@pytest.mark.parametrize(
    ("listed", "text"),
    [
        ("therapist", "the rapist"),
        ("IL-12", "IL-1-2"),
        ("type 1-5", "type 1.5"),
        ("renal failure", "renal, failure"),
        ("York Times", "It was in York. Times were hard."),
        ("U.S.", "for us"),
        ("thé", "the"),
        ("CD4-", "CD4 cells"),
        (".NET", "a NET"),
    ],
)
def test_other_words_are_no_spelling(listed, text):
    assert found([f"{listed}/X"], text) == []


def test_the_exact_spelling_decides_between_names_and_all_its_ids_are_given():
    names = names_of(["León/X/1", "Leon/X/2", "Leon/X/3"])
    (entities,) = names.matches([Document("León and Leon")])
    assert [entity.kb_id for entity in entities] == ["1", "2|3"]


def test_a_list_in_capitals():
    firms = ["NOKIA/F", "NEXT/F", "ERICSSON/F", "WAS/F"]
    text = "Nokia was next to Ericsson. Was it?"
    assert found(firms, text) == [("Nokia", "F"), ("Ericsson", "F")]
    assert found(["GOUT/D", "MEASLES/D"], "gout, measles") == [("gout", "D"), ("measles", "D")]


def test_only_the_version_follows_ids():
    one, other = names_of(["a/X/1"]), names_of(["a/X/2"])
    assert one.fingerprint == other.fingerprint
    assert one.version != other.version
