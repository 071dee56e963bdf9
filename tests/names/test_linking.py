"""Linking entities to a vocabulary."""

import random

import numpy as np
import pytest

from nner_jax import InputError
from nner_jax.names import index_cache, loading
from nner_jax.names.linking import linked
from nner_jax.names.loading import load_names, load_vocabulary
from nner_jax.names.nearest import TrigramIndex
from tests.helpers import documents

TABLE = """name,label,id,synonyms
"Failure, Renal",Disease,D1,kidney failure
Kidney Diseases,Disease,D2,
Brain Tumor,Disease,D3,
Epilepsy,Disease,D4,
Hepatitis B,Disease,D5,
Common Cold,Disease,D6,cold
Cold Sore,Disease,D7,cold|fever
Fever,Disease,D8,
Diabetic Coma,Disease,D9,
Amphotericin,Chemical,C1,
"""


@pytest.fixture
def table(tmp_path):
    (tmp_path / "ills.csv").write_text(TABLE)
    return tmp_path / "ills.csv"


def links(bracketed, source):
    (marked,) = documents([bracketed])
    return linked(marked, marked.entities, load_vocabulary(source))


def ids(bracketed, source):
    return [entity.kb_id for entity in links(bracketed, source)]


@pytest.mark.parametrize(
    ("mention", "kb_id"),
    [
        ("Disease renal failures", "D1"),
        ("disease tumours of the brain", "D3"),
        ("Disease epileptic", "D4"),
        ("Disease nephropathy", "D2"),
        ("Disease severe renal failure", "D1"),
        ("Chemical amphotercin", "C1"),
        ("Disease fever", "D8"),
        ("Disease hepatitis C", None),
        ("Disease diabetic", None),
        ("Disease amphotericin", None),
        ("Disease measles", None),
    ],
)
def test_the_nearest_name(table, mention, kb_id):
    assert ids(f"[{mention}]", table) == [kb_id]


def test_a_link_has_the_preferred_name_and_a_score(table):
    exact, near = links("[Disease kidney failure], [Disease epileptic]", table)
    assert (exact.canonical, exact.link_score) == ("Failure, Renal", 1)
    assert 0.75 <= near.link_score < 1


def test_a_short_form_is_linked_as_its_long_form(table):
    assert ids("[Disease Renal failure] ([Disease RF]). [Disease RF] kills.", table) == ["D1"] * 3


def test_other_links_settle_a_tie_or_else_all_ids_are_given(table):
    assert ids("[Disease cold]", table) == ["D6|D7"]
    assert ids("[Disease cold], [Disease cold sores]", table) == ["D7", "D7"]


def test_annotated_text_adds_names_to_the_ids_of_a_list(table, tmp_path):
    corpus = tmp_path / "gold.jsonl"
    corpus.write_text(
        '{"text": "fits", "entities": [{"start": 0, "end": 4, "label": "Disease", "kb_id": "D4"}]}'
    )
    (entity,) = links("[Disease Fits]", [corpus, table])
    assert (entity.kb_id, entity.canonical) == ("D4", "Epilepsy")


def test_names_without_labels_are_for_any_entity():
    people = {"Q76": ["Barack Obama"]}
    assert ids("[PER Barack Obama], [PER Michelle Obama]", people) == ["Q76", None]


def test_a_vocabulary_needs_names():
    with pytest.raises(InputError, match="Annotations need ids"):
        load_vocabulary(documents())


def test_cosines_are_those_of_dense_vectors():
    draw = random.Random(0)
    names = [" ".join("".join(draw.choices("abc", k=4)) for _ in "12") for _ in range(30)]
    index = TrigramIndex.of(names)

    def trigrams(name):
        return [f" {word} "[at : at + 3] for word in name.split() for at in range(4)]

    counts = np.array([[trigrams(name).count(key) for key in index.trigrams] for name in names])
    vectors = index.vectors.toarray()
    assert ((vectors > 0) == (counts > 0)).all()
    for name, vector in zip(names, vectors, strict=True):
        rows, cosines = index.neighbours(name.split())
        np.testing.assert_allclose(cosines, vectors[rows] @ vector, atol=1e-5)
        assert cosines.max() == pytest.approx(1)


def test_lists_in_turn_are_read_once_until_they_change(table):
    other = {"DRUG": ["aspirin"]}
    for load in (load_names, load_vocabulary):
        first = [load(table), load(other)]
        assert [load(table), load(other)] == first
        other["DRUG"].append("lead")
        table.write_text(table.read_text() + "Gout,Disease,D10,\n")
        assert load(table) is not first[0]
        assert load(other) is not first[1]


def test_a_cached_index_gives_the_same_links_and_a_damaged_one_is_built_anew(
    table, tmp_path, monkeypatch
):
    monkeypatch.setenv("NNER_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(index_cache, "LEAST_NAMES", 1)
    text = "[Disease epileptic], [Disease cold], [Chemical amphotercin]"
    built = links(text, table)
    (stored,) = (tmp_path / "cache").rglob("*.npz")
    loading._vocabulary.cache_clear()
    with monkeypatch.context() as patch:
        patch.delattr(loading, "sections_of")
        assert links(text, table) == built
    stored.write_bytes(stored.read_bytes()[:500])
    loading._vocabulary.cache_clear()
    assert links(text, table) == built
