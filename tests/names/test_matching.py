"""Finding the names of a list."""

import itertools

from hypothesis import given
from hypothesis import strategies as st

from nner_jax import Document
from nner_jax.names.matching import Names
from tests.helpers import named

WORDS = st.lists(st.sampled_from(["a", "b", "ab", "-", "猫"]), min_size=1, max_size=3)


def found(names, text, overlap="nested"):
    listed = Names([(*name.split("/"), None)[:3] for name in names], "test")
    return named(listed.added_to([Document(text)], overlap))[0]


@given(st.lists(WORDS, min_size=1, max_size=6), st.lists(WORDS, max_size=5))
def test_matches_are_those_of_brute_force(names, texts):
    listed = Names([(" ".join(name), "X", None) for name in names], "test")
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
