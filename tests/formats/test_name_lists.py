"""Lists of names, as people keep them."""

import itertools
import json

import pandas
import pytest

from nner_jax import InputError
from nner_jax.formats import Reading
from nner_jax.formats.lists import read_names
from tests.helpers import document

ROWS = [
    ("IL-2", "Gene", "HGNC:6001"),
    ("renal failure", "Disease", "D051437"),
    ("TP53", "Gene", None),
]
GOUT = [("gout", "list", "X:2"), ("podagra", "list", "X:2")]


def listed(tmp_path, content, name="list.csv"):
    (tmp_path / name).write_text(content, "utf-8")
    return [entry[:3] for entry in read_names(tmp_path / name, Reading())]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize(("header", "delimiter"), [([], "\t"), ([("Term", "Type", "KB id")], ";")])
def test_columns_in_any_order(tmp_path, order, header, delimiter):
    lines = [delimiter.join(row[at] or "" for at in order) for row in header + ROWS]
    assert listed(tmp_path, "\ufeff" + "\r\n".join(lines), "list.txt") == ROWS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.tsv", "X:2\tgout\nX:2\tpodagra\n"),
        ("list.csv", "gout,X:2\npodagra,X:2\n"),
        ("list.csv", "Nummer,Krankheit\nX:2,gout\nX:2,podagra\n"),
        ("list.csv", ",id,label,synonyms\n0,X:2,gout,podagra\n"),
        ("list.csv", 'Class ID,Preferred Label,Synonyms,Obsolete\nX:2,gout,"[""podagra""]",no\n'),
        ("list.csv", "Export of May;;\ndisease_name;disease_id;aliases\ngout;X:2;['podagra']\n"),
        ("list.csv", "name,id,synonym 1,synonym 2\ngout,X:2,NA,podagra\nNA,X:3,[],-\n"),
        ("list.json", '[{"id": "X:2", "name": "gout", "synonyms": ["podagra"]}]'),
        ("list.json", '{"terms": [{"id": "X:2", "name": "gout", "synonyms": ["podagra"]}]}'),
        ("list.json", '{"X:2": ["gout", "podagra"]}'),
        ("list.json", '{"X:2": {"name": "gout", "aliases": ["podagra"]}}'),
        ("list.json", '{"gout": "X:2", "podagra": "X:2"}'),
        (
            "list.jsonl",
            '{"concept_id": "X:2", "aliases": ["podagra"], "canonical_name": "gout", '
            '"types": ["T047"], "definition": null}',
        ),
        (
            "list.obo",
            '[Term]\nid: X:2\nname: gout ! a remark\nsynonym: "podagra" EXACT []\n'
            'synonym: "ache" BROAD []\n[Typedef]\nid: part_of\nname: part of\n',
        ),
    ],
)
def test_ids_and_names_take_the_files_name_as_their_label(tmp_path, name, content):
    assert listed(tmp_path, content, name) == GOUT


@pytest.mark.parametrize(
    "content",
    [
        "Lee, Ann\nFinch, Bo\n",
        'name\n"Lee, Ann"\nFinch, Bo\n',
        '"Lee, Ann",\n"Finch, Bo",\n',
        '["Lee, Ann", "Finch, Bo"]',
    ],
)
def test_a_name_may_hold_a_comma(tmp_path, content):
    assert listed(tmp_path, content) == [("Lee, Ann", "list", None), ("Finch, Bo", "list", None)]


def test_patterns_that_are_rules_are_counted(tmp_path):
    patterns = [[{"ORTH": "St"}, {"text": "Ives"}], [{"LOWER": {"IN": ["a"]}}], [{"POS": "NOUN"}]]
    lines = [json.dumps({"label": "GPE", "pattern": pattern}) for pattern in patterns]
    (tmp_path / "ruler.jsonl").write_text("\n".join(lines))
    reading = Reading()
    assert [entry.name for entry in read_names(tmp_path / "ruler.jsonl", reading)] == ["St Ives"]
    assert reading.notes.counts.total() == 2


@pytest.mark.parametrize(
    "source",
    [
        {"DRUG": ["aspirin", "ASA"]},
        {"aspirin": "DRUG", "ASA": "DRUG"},
        pandas.DataFrame(
            {"term": ["aspirin"], "type": ["DRUG"], "aliases": [["ASA"]], "id": [None]}
        ),
        [document("aspirin ASA", (0, 7, "DRUG"), (8, 11, "DRUG"))],
    ],
)
def test_a_list_in_memory(source):
    found = [entry[:3] for entry in read_names(source, Reading())]
    assert found == [("aspirin", "DRUG", None), ("ASA", "DRUG", None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("aspirin\tdrug\nlead\tmetal\n", "which column is the label"),
        ("".join(f"land {a},{a.upper()}X\n" for a in "abcdefg"), "which column is the label"),
        ("aspirin,120\nlead,7\n", "which column is the id"),
        ("Drugs\nBy: Ann\nOn: May 2\n\nC102\tnicotine\nC215\tcaffeine\n", "header"),
        ("Mittel,Art\naspirin,DRUG\nlead,METAL\n", "a header?"),
        ("drug,maker,class\naspirin,Bayer,NSAID\n", "is called name"),
        ("name,type,category\naspirin,a,b\n", "may each be the label"),
        ("name,label\n1,2-DMH,Chemical\n", "list.csv:2: .* double quotes"),
        ('{"DRUG": [1, 2]}', "no list of names"),
        ("[Term]\nid: X:1\nname gout\n", "no line of OBO"),
    ],
)
def test_a_doubtful_list_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        listed(tmp_path, content)


def test_inspect_shows_how_a_list_was_understood(tmp_path, cli):
    (tmp_path / "ills.csv").write_text("id,label,remark,synonyms\nX:2,gout,old,podagra\n")
    status, out, _ = cli("inspect", f"--names={tmp_path / 'ills.csv'}")
    assert status == 0
    assert "column 2 (label): names\ncolumn 3 (remark): not used" in out
    assert "name 'podagra', label ills, id X:2" in out
