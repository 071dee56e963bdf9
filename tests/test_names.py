"""Lists of names, ids, abbreviations, and labels under other names."""

import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nner_jax
from nner_jax import Document, InputError
from nner_jax.abbreviations import are_borne_out, with_abbreviations
from nner_jax.formats import Reading
from nner_jax.formats.name_lists import read_names
from nner_jax.names import Names
from nner_jax.training.listed import without_common_words
from tests import helpers
from tests.helpers import documents, named

ROWS = [
    ("IL-2", "Gene", "HGNC:6001"),
    ("renal failure", "Disease", "D051437"),
    ("TP53", "Gene", None),
]
WORDS = st.lists(st.sampled_from(["a", "b", "ab", "-", "猫"]), min_size=1, max_size=3)


def found(names, text, overlap="nested"):
    listed = Names([(*name.split("/"), None)[:3] for name in names], "test")
    return named(listed.added_to([Document(text)], overlap))[0]


@given(st.lists(WORDS, min_size=1, max_size=6), st.lists(WORDS, max_size=5))
def test_matches_are_those_of_brute_force(names, texts):
    listed = Names([(" ".join(name), "X", None) for name in names], "test")
    matched = listed.matches([Document(" ".join(words)) for words in texts])
    for words, document in zip(texts, matched, strict=True):
        spans = itertools.combinations(range(len(words) + 1), 2)
        expected = [" ".join(words[a:b]) for a, b in spans if words[a:b] in names]
        assert sorted(entity.text for entity in document.entities) == sorted(expected)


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


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize(("header", "delimiter"), [([], "\t"), ([("Term", "Type", "KB id")], ";")])
def test_columns_in_any_order(tmp_path, order, header, delimiter):
    lines = [delimiter.join(row[at] or "" for at in order) for row in header + ROWS]
    (tmp_path / "list.txt").write_text("\r\n".join(lines), "utf-8-sig")
    assert list(read_names(tmp_path / "list.txt", Reading())) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("aspirin\nlead\n", "1 column"),
        ("aspirin\tdrug\nlead\tmetal\n", "which column is the label"),
        ("name,id\naspirin,1\n", "no column is the label"),
        ("name,label\naspirin,\n", r"list.csv:2: a row needs"),
        ("name,label\n1,2-DMH,Chemical\n", "double quotes"),
    ],
)
def test_a_bad_list(tmp_path, content, message):
    (tmp_path / "list.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        list(read_names(tmp_path / "list.csv", Reading()))


@pytest.fixture
def names(tmp_path):
    rows = ["name,label,id", "IL-2,protein,P1", "IL-2,drug,D1", "ataxia-telangiectasia,Disease,M1"]
    (tmp_path / "names.csv").write_text("\n".join(rows))
    return tmp_path / "names.csv"


def test_a_list_alone_needs_no_jax_and_follows_abbreviations(names):
    text = "--text=A-T is rare. Ataxia-telangiectasia (A-T), not A-TP."
    process = helpers.start(
        "predict",
        "--model=none",
        f"--names={names}",
        text,
        prelude="import sys; sys.modules['jax'] = None",
    )
    entities = json.loads(helpers.finish(process)[0])["entities"]
    assert [(e["start"], e["kb_id"]) for e in entities] == [(0, "M1"), (13, "M1"), (36, "M1")]


def test_a_model_chooses_among_a_names_labels_and_gets_its_id(trained, names):
    (document,) = nner_jax.load(trained).predict(documents()[0].text, names=names)
    assert [(e.text, e.label, e.kb_id) for e in document.entities] == [
        ("IL-2 gene", "DNA", None),
        ("IL-2", "protein", "P1"),
        ("T cells", "cell", None),
    ]


def test_a_list_trains_a_model_that_finds_unlisted_names(corpus, tmp_path):
    drugs = [f"{stem}mycin" for stem in "ka ne ro stre to va ba cli li spi".split()]
    frames = ["We gave {} to them.", "A dose of {} was enough.", "So {} helps."]
    text = [Document(frame.format(drug)) for frame in frames for drug in drugs]
    (tmp_path / "list.tsv").write_text("".join(f"{drug}\tDrug\n" for drug in drugs[:7]))
    config = helpers.tiny_config("")
    config.data.names, config.data.unlabelled = str(tmp_path / "list.tsv"), text
    changes = {"encoder.rare_word_dropout": 0.5, "encoder.word_dropout": 0.5}
    assert nner_jax.train(config, tmp_path / "run", changes) == {"dev": None, "test": None}
    model = nner_jax.load(tmp_path / "run")
    assert named(model.predict("We gave zemycin to them.")) == [[("zemycin", "Drug")]]
    assert model.predictor.abbreviations


def test_a_short_form_takes_its_long_forms_label():
    (document,) = documents(
        ["[D acute renal failure] ([G ARF]), [P ARF gene], [D pain] (NB), ARFs"]
    )
    expected = [("acute renal failure", "D"), ("ARF", "D"), ("ARF gene", "P"), ("pain", "D")]
    assert named([with_abbreviations(document, "flat")]) == [expected]
    assert named([with_abbreviations(document, "nested")]) == [
        [*expected[:3], ("ARF", "D"), expected[3]]
    ]


def test_only_labels_that_follow_abbreviations_turn_them_on():
    marked, bare = documents(["[D renal failure] ([D RF])", "[D renal failure] (RF)"])
    verdicts = [are_borne_out(x) for x in ([marked] * 5, [marked, bare] * 5, [marked])]
    assert verdicts == [True, False, None]
    assert not nner_jax.load(
        helpers.ROOT / "tests/fixtures/version_1/lstm_rbm"
    ).predictor.abbreviations


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("a.txt", "1|t|Ab cd\n1|a|x\n1\t0\t2\tAb\tX\tD1\n1\t3\t5\tcd\tX\t-1\n", ["D1", None]),
        (
            "a.json",
            '{"text": "Ab", "ents": [{"start": 0, "end": 2, "label": "X", "kb_id": "Q1"}]}',
            ["Q1"],
        ),
        (
            "a.xml",
            "<collection><document><id>1</id><passage><offset>0</offset><text>Ab</text><annotation>"
            '<infon key="type">X</infon><infon key="MESH">D1</infon>'
            '<location offset="0" length="2"/>'
            "<text>Ab</text></annotation></passage></document></collection>",
            ["D1"],
        ),
        (
            "a.tsv",
            "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.NamedEntity|identifier|value\n\n"
            "1-1\t0-2\tAb\t*[1]|Q\\_2[2]\tX[1]|Y[2]\t\n",
            [None, "Q_2"],
        ),
    ],
    ids=["pubtator", "spacy", "bioc", "webanno"],
)
def test_ids_are_read_and_written(tmp_path, cli, name, content, ids):
    (tmp_path / name).write_text(content)
    for to in ("jsonl", "brat", "labelstudio"):
        assert (
            cli("convert", f"--input={tmp_path / name}", f"--output={tmp_path / to}", f"--to={to}")[
                0
            ]
            == 0
        )
        assert [e.kb_id for e in nner_jax.read(tmp_path / to)[0].entities] == ids
    header, *rows = cli("convert", f"--input={tmp_path / name}", "--to=tsv")[1].splitlines()
    assert [row.split("\t")[-1] or None for row in [header, *rows]] == ["kb_id", *ids]


def test_labels_are_renamed_and_chosen(trained, corpus, tmp_path, cli):
    chosen = "--rename=DNA=Gene,protein=Gene", "--labels=Gene"
    for command in (["convert"], ["predict", f"--model={trained}"]):
        first = json.loads(cli(*command, f"--input={corpus}", *chosen)[1].splitlines()[0])
        assert [(e["text"], e["label"]) for e in first["entities"]] == [
            ("IL-2 gene", "Gene"),
            ("IL-2", "Gene"),
        ]
        status, _, err = cli(*command, f"--input={corpus}", "--labels=Gene")
        assert (status, "DNA, cell, protein" in err) == (2, True)
    gold, report = tmp_path / "gold.jsonl", tmp_path / "report.json"
    cli("convert", f"--input={corpus}", chosen[0], f"--output={gold}")
    for system in (f"--model={trained}", f"--predictions={corpus}"):
        assert cli("evaluate", f"--input={gold}", system, *chosen, f"--output={report}")[0] == 0
        scores = json.loads(report.read_text())
        assert (scores["f1"], scores["gold"], list(scores["by_label"])) == (1, 10, ["Gene"])
        assert not any(scores.get("out_of_reach", {}).values())


def test_a_listed_word_is_doubted_where_it_stands_as_no_name_does():
    drugs = [f"drug{letter}" for letter in "abcdefghij"]
    texts = [f"We gave {drug} daily." for drug in drugs] + ["We gave lead daily."]
    texts += ["It may lead to harm.", "It may come to harm."] * 20
    listed = Names([(name, "Drug", None) for name in [*drugs, "lead"]], "test")
    kept = without_common_words(listed.matches(list(map(Document, texts))))
    assert [len(each.entities) for each in kept] == [1] * 11 + [0] * 40
