import pytest

from nner_jax.names.abbreviations import REACH_ON, are_borne_out, short_forms, with_abbreviations
from tests.helpers import documents


def test_a_short_form_takes_its_long_forms_label():
    line = "[D acute renal failure] ([G ARF]), [P ARF gene], [D pain] (NB), ARFs"
    (document,) = documents([line])

    def found(overlap):
        entities = with_abbreviations(document, document.entities, overlap)
        return [(entity.text, entity.label) for entity in entities]

    expected = [("acute renal failure", "D"), ("ARF", "D"), ("ARF gene", "P"), ("pain", "D")]
    assert found("flat") == expected
    assert found("nested") == [*expected[:3], ("ARF", "D"), expected[3]]


def test_only_labels_that_follow_abbreviations_turn_them_on():
    marked, bare = documents(["[D renal failure] ([D RF])", "[D renal failure] (RF)"])
    assert are_borne_out([marked] * 5) is True
    assert are_borne_out([marked, bare] * 5) is False
    assert are_borne_out([marked]) is None


def uses(line):
    """The text before each use of a short form, and its label."""
    (document,) = documents([line])
    found = short_forms(document, document.entities)
    return [(f"^ {document.text[: use.start]}".split()[-1], use.label) for use in found]


def test_a_definition_holds_only_near_where_it_stands():
    far = "x " * REACH_ON
    line = f"early CI {far} title CI. [D cognitive impairment] (CI) then CI {far} late CI"
    assert [before for before, _ in uses(line)] == ["title", "(", "then"]


def test_a_definition_holds_until_another_replaces_it():
    line = (
        "[D erectile dysfunction] (ED) one ED. Erectile dysfunction (ED) two ED. "
        "Emergency Department (ED) three ED. [C ethyl diol] (ED) four ED."
    )
    assert [use for use in uses(line) if use[0] != "("] == [
        ("one", "D"),
        ("two", "D"),
        ("four", "C"),
    ]


@pytest.mark.parametrize("others", [0, 1000])
def test_the_longest_short_form_wins_however_many_there_are(others):
    line = " ".join(f"[X a bb {number}] (AB{number})" for number in range(100, 100 + others))
    line += " [R TNF receptor] (TNF-R) [P tumor necrosis factor] (TNF) so TNF-R"
    assert uses(line)[-1] == ("so", "R")
