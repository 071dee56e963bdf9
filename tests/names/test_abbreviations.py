from nner_jax.names.abbreviations import are_borne_out, with_abbreviations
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
