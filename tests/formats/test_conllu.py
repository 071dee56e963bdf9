import pytest

import nner_jax
from nner_jax import InputError
from nner_jax.corpora import read_source
from nner_jax.formats import Reading
from tests.helpers import named


def conllu(*rows):
    """Each row is a comment, a blank, or "id form parent misc"."""
    cells = (
        row if row[:1] in "#" else "{}\t{}\t_\tX\t_\t_\t{}\t_\t_\t{}".format(*row.split())
        for row in rows
    )
    return "\n".join(cells) + "\n"


NESTED = conllu(
    "# newdoc id = d",
    "# global.Entity = GRP-etype-infstat",
    "1-2 Ann's _ _",
    "1 Ann 3 Entity=(1-person-new(2-person-new)",
    "2 's 1 _",
    "3 son 4 Entity=1)",
    "3.1 is _ _",
    "4 left 0 SpaceAfter=No",
    "5 . 4 _",
    "",
    "1 Vino 0 _",
    "2-3 del _ _",
    "2 de 4 _",
    "3 el 4 Entity=(3-place-new",
    "4 mar 1 _",
    "4.1 _ _ Entity=3)",
    "5 y 1 Entity=(4[1/2]-event-new)",
    "6 ya 1 Entity=(4[2/2]-event-new)",
)


def test_brackets_ranges_and_heads(tmp_path):
    (tmp_path / "a").write_text(NESTED)
    (found,) = nner_jax.read(tmp_path / "a")
    assert (found.id, found.text, found.discontinuous) == (
        "d",
        "Ann's son left.\nVino de el mar y ya",
        1,
    )
    assert named([found]) == [[("Ann's son", "person"), ("Ann", "person"), ("el mar", "place")]]
    assert [found.text[slice(*entity.head)] for entity in found.entities] == ["son", "Ann", "mar"]
    assert (len(found.tokens), len(found.sentences)) == (11, 2)


def test_tags_in_the_last_column_without_a_parse(tmp_path):
    (tmp_path / "a").write_text(
        conllu("1 New _ NER=B-LOC", "2 York _ SpaceAfter=No|NER=I-LOC", "3 ! _ _")
    )
    (found,) = nner_jax.read(tmp_path / "a")
    assert (found.text, named([found])) == ("New York!", [[("New York", "LOC")]])
    assert found.entities[0].head is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Entity=1)", "_", "a:4: the mention 1 is not closed"),
        ("Entity=1)", "Entity=9)", r"a:6: '9\)' closes no mention"),
        ("\tleft\t_", "\tleft", "a:8: CoNLL-U has a number and 9 more columns"),
    ],
)
def test_a_malformed_line(tmp_path, old, new, message):
    (tmp_path / "a").write_text(NESTED.replace(old, new))
    with pytest.raises(InputError, match=message):
        nner_jax.read(tmp_path / "a")


def test_gum(data_dir):
    splits = [nner_jax.read(f"gum:{split}") for split in ("train", "dev", "test")]
    assert [sum(len(each.entities) for each in split) for split in splits] == [22_330, 2993, 3142]
    several = [e for each in splits[2] for e in each.entities if e.head != (e.start, e.end)]
    assert (len(several), sum(e.head[1] == e.end for e in several)) == (1953, 970)


def test_gum_as_its_repository_has_it(tmp_path):
    (tmp_path / "dep").mkdir()
    (tmp_path / "dep/GUM_news_a.conllu").write_text(NESTED)
    listing = "# Splits\n## dev\n  * GUM_fiction_b\n  * GUM_news_a\n## test\n  * GUM_news_c\n"
    (tmp_path / "splits.md").write_text(listing)
    assert len(list(read_source("gum:dev", Reading(), str(tmp_path)))) == 1
