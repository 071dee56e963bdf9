"""The mentions of one thing in a document."""

import pytest

from nner_jax.names.groups import canonical_names
from tests.helpers import documents


def canonical(bracketed):
    (marked,) = documents([bracketed])
    return canonical_names(marked, marked.entities)


@pytest.mark.parametrize(
    ("label", "fullest", "others"),
    [
        ("PERSON", "Barack Obama", ["Obama", "Mr Obama", "B. Obama", "OBAMA", "Obama, Barack"]),
        ("PER", "Benjamin J. Roe", ["Ben Roe", "Roe's", "Dr. Benjamin Roe", "Benjamin"]),
        ("ORG", "United Nations", ["UN", "the United Nations", "U.N."]),
        ("company", "Orin Systems Ltd", ["Orin", "Orin Systems", "ORIN SYSTEMS LTD."]),
        ("ORG", "Bank of England", ["BoE"]),
        ("GPE", "United States", ["US", "U.S.", "the United States"]),
        ("cell", "stem cells", ["Stem cell", "stem-cells"]),
    ],
)
def test_a_group_has_its_fullest_name(label, fullest, others):
    for names in ([fullest, *others], [*others, fullest]):
        found = canonical(" and ".join(f"[{label} {name}]" for name in names))
        assert len(set(found)) == 1
        assert found[0].rstrip(".").lower() in (fullest.lower(), "stem-cells")


@pytest.mark.parametrize(
    "text",
    [
        "[PER Barack Obama] and [PER Michelle Obama]",
        "[PER Ken Lee Jr.] and [PER Ken Lee Sr.]",
        "Mr [PER Ken Lee] and Mrs [PER Lee]",
        "[PER Henry Ford] and [ORG Ford]",
        "[ORG BBC] and [ORG BBC Two]",
        "[ORG University of Texas] and [ORG University]",
        "[GPE New York] and [GPE York]",
        "[ORG Orin Systems] ([ORG NYSE])",
        "[MONEY $1.5] and [MONEY $15] and [MONEY £15]",
        "[gene CD4+] and [gene CD4]",
    ],
)
def test_other_things_stay_apart(text):
    names = canonical(text)
    assert len(set(names)) == len(names)


def test_a_shared_surname_means_the_one_named_last():
    text = "[PER Ann Lee] sang. [PER Lee] left. [PER Ken Lee] came. [PER Lee] sat."
    assert canonical(text) == ["Ann Lee", "Ann Lee", "Ken Lee", "Ken Lee"]


def test_the_text_may_equate_two_names():
    short = "[Disease ataxia-telangiectasia] ([Disease A-T]) is rare. [Disease A-T] is inherited."
    assert set(canonical(short)) == {"ataxia-telangiectasia"}
    alias = "[PER Ann Lee], better known as [PER Nan], sang. [PER Nan] left."
    assert set(canonical(alias)) == {"Ann Lee"}
