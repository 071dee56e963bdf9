"""One label for a name through its document."""

from dataclasses import replace

from nner_jax.names.one_label import Mention, is_borne_out, with_one_label
from tests.helpers import documents


def agreed(bracketed, *scores):
    """The labels of the entities that pass 0.3 afterwards."""
    (marked,) = documents([bracketed])
    mentions = [
        Mention(replace(entity, score=score), marked.text.count(".", 0, entity.start), score > 0.3)
        for entity, score in zip(marked.entities, scores, strict=True)
    ]
    return [entity.label if entity.score > 0.3 else None for entity in with_one_label(mentions)]


def test_a_surname_follows_the_full_name_also_from_below_the_threshold():
    text = "[PER Marta Vale] came. [ORG Vale] spoke. [LOC Vale] left. [LOC Hill] stayed."
    assert agreed(text, 0.9, 0.7, 0.05, 0.05) == ["PER", "PER", "PER", None]


def test_its_own_sentence_says_nothing_new():
    assert agreed("[PER Marta Vale] of [ORG Vale] and [ORG Vale]", 0.9, 0.7, 0.1) == [
        "PER",
        "ORG",
        None,
    ]


def test_certain_mentions_and_parts_of_other_names_stay():
    text = (
        "[PER Paris Hilton] came. In [LOC Paris]. At [ORG Hotel [LOC Paris]]. [ORG Le [LOC Hilton]]"
    )
    assert agreed(text, 0.9, 0.999, 0.9, 0.5, 0.9, 0.1) == ["PER", "LOC", "ORG", "LOC", "ORG", None]


def test_annotations_bear_it_out_or_not():
    same = documents(["[PER Vale] came. Then [PER Vale] left."] * 20)
    mixed = documents(["[LOC Leeds] is wet. Then [ORG Leeds] won."] * 5)
    assert is_borne_out(same) is True
    assert is_borne_out(same + mixed) is False
    assert is_borne_out(documents(["[PER Vale] met [PER Vale]."] * 50)) is None
