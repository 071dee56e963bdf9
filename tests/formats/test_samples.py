import contextlib
import gzip
import io
import json
import tarfile
import tempfile
from pathlib import Path

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nner_jax
from nner_jax import InputError
from nner_jax.core.document import reading_order
from nner_jax.core.notes import Notes
from nner_jax.formats import Reading, read_path, write_documents
from nner_jax.text import split_words
from tests.helpers import document, keys, named, read
from tests.samples import SAMPLES, TEXTS, lines

RESAVINGS = {
    "as is": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "trailing blanks": lambda text: text.replace("\n", " \t\n").encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "blank lines around": lambda text: f"\n\n{text}\n\n".encode(),
    "spaces for tabs": lambda text: text.replace("\t", "   ").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def record(text, *spans):
    fields = ("start", "end", "label", "text")
    return lines([{"text": text, "entities": [dict(zip(fields, s, strict=False)) for s in spans]}])


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_is_detected_however_it_was_saved(tmp_path, name):
    expected_format, content, entities = SAMPLES[name]
    clean, _ = read(tmp_path, content, format=expected_format)
    assert [entity for each in named(clean) for entity in each] == entities
    assert clean[0].text.startswith(TEXTS[0])
    for resaving, resave in RESAVINGS.items():
        found, reading = read(tmp_path, resave(content))
        assert (found, reading.formats_found) == (clean, {expected_format}), resaving


def test_an_id_ignores_blanks_and_the_case_of_an_ending(tmp_path):
    (marked,), _ = read(tmp_path, "# newdoc id = d1 \nIL-2\tB-protein\nbinds\tO\n")
    webanno = "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.Entity|value\n\n#Text=IL\n1-1\t0-2\tIL\tX\t\n"
    assert (marked.id, read(tmp_path, webanno, "d2.TSV")[0][0].id) == ("d1", "d2")


@pytest.mark.parametrize(
    "resaving", sorted(RESAVINGS.keys() - {"trailing blanks", "blank lines around", "cr"})
)
def test_brat_however_it_was_saved(tmp_path, resaving):
    annotations = (
        "T1\tDNA 8 17\tIL-2 gene\nT2\tX 0 3;13 17\tThe gene\nR1\tIn Arg1:T1 Arg2:T2\n"
        "T3\tY 4 7;8 12\tnew IL-2\n#1\tAnnotatorNotes T1\tsure\n"
    )
    (tmp_path / "a.txt").write_bytes(RESAVINGS[resaving]("The new\nIL-2 gene\n"))
    (found,), _ = read(tmp_path, RESAVINGS[resaving](annotations), "a.ANN")
    assert [(e.text.split(), e.label) for e in found.entities] == [
        (["new", "IL-2"], "Y"),
        (["IL-2", "gene"], "DNA"),
    ]
    assert (found.id, found.discontinuous) == ("a", 1)
    assert nner_jax.read(tmp_path) == nner_jax.read(tmp_path / "a.txt") == [found]


@pytest.mark.parametrize(
    "text",
    ["", "[IL-2] gene", "{x} and y\r\n", "the B-cell line\n", "a b\nc d\n", "1,25 D\n", "<b>x</b>"],
)
def test_plain_text_stays_whole_and_is_no_training_data(tmp_path, text):
    assert [each.text for each in read(tmp_path, text)[0]] == [text]
    with pytest.raises(InputError, match="--format"):
        read(tmp_path, text, purpose="gold")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}\n{"text": "b"\n{"text": "c"}\n', "data:2: not valid JSON"),
        ('{"text": "a"}\n\n[1]\n', "data:3, record 1: expected a JSON object"),
        ('[{"text": "a"},\n{"text": "b"}', "data:2: expected , or ]"),
        ('{"first": "a", "second": "b"}', 'data:1: a record needs "text"'),
        ('{"text": 5}', '"text" is 5, but must be a string'),
        ('{"text": "a", "entities": [{"start": 0}]}', 'expected an object with "end"'),
        ('{"text": "a", "format_version": 2}', "format_version is 2"),
        ('{"text": "a", "x": ' + "[" * 99999, "nests too deeply"),
        (record("abc", (1, 9, "X")), "outside the text of 3"),
        (record("abc", (2, 2, "X")), "is empty"),
        (record("abc", (True, 2, "X")), "whole number"),
        (record("abc", (0, 1, None)), "a label is None"),
        (record("abc", (0, 2, "X", "ba")), "covers 'ab', but its text is 'ba'"),
        (record("a " * 300, *((0, n, "X") for n in range(1, 300, 2))), "at most 100 deep"),
        ('{"tokens": ["a"], "ner_tags": [1]}', "--tag_names"),
        ('{"tokens": ["a"], "ner_tags": ["O", "O"]}', "1 tokens but 2 tags"),
        ('{"tokens": ["a", "b"], "ner": [[0, 1, "X"]]}', "--offsets=inclusive"),
        ('{"tokenized_text": ["a"], "ner": [[0, 1, "X"]]}', "outside the 1 tokens"),
        ('{"sentences": [["a"], ["b"]], "ner": [[], [[0, 0, "X"]]]}', "outside its sentence"),
        ("a O\nb O\nc PER\nd B-X\n", "data:3: 'PER' is no tag"),
        ("O O\nB-X O\n", "column 1 holds tags"),
        ('{"text": "a", "spans": [], "answer": "Accept"}', "accept, reject or ignore"),
        ("a O\nb O\nc\nd B-X\n", "data:3: it has 1 columns"),
        ("a b\n0,1 X\n\nc d\n0,1 X|1;2 Y\n", "data:5: '1;2 Y' is no mention"),
        (b"a O\ncaf\xe9 O\n", "data:2: not UTF-8 text.*--encoding"),
        (gzip.compress(b"a O\n" * 50)[:-9], "cut short"),
        (
            '<!DOCTYPE s [<!ENTITY a "b">]><s><article><sentence>&a;</sentence></article></s>',
            "declares entities",
        ),
    ],
    # Bytes stay out of the ids: gzip's hold the time, and every worker must collect the same ids.
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_a_malformed_record_gets_its_place_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 9) | st.sampled_from(["a", "", "B-X", 1.5]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("text"), inner),
    max_leaves=4,
)


@pytest.mark.parametrize("name", [name for name, sample in SAMPLES.items() if sample[1][0] in "[{"])
@given(data=st.data())
def test_no_wrong_value_in_a_record_crashes_a_reader(name, data):
    def spoil(value):
        if not isinstance(value, dict | list) or not value or data.draw(st.integers(0, 4)) == 0:
            return data.draw(json_values)
        key = data.draw(
            st.sampled_from(list(value) if isinstance(value, dict) else range(len(value)))
        )
        value[key] = spoil(value[key])
        return value

    content = SAMPLES[name][1]
    first = json.loads(content)[0] if content[0] == "[" else json.loads(content.splitlines()[0])
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(InputError):
        for each in read(Path(folder), json.dumps(spoil(first)), "a.json")[0]:
            assert all(each.text[e.start : e.end] == e.text != "" for e in each.entities)


def test_flags_settle_what_is_ambiguous(tmp_path):
    numbered, _ = read(tmp_path, '{"tokens": ["a", "b"], "ner_tags": [1, 0]}', tag_names="O,B-X")
    assert named(numbered) == [[("a", "X")]]
    assert named(read(tmp_path, b"caf\xe9 B-X\n", encoding="cp1252")[0]) == [[("café", "X")]]
    assert named(read(tmp_path, record("😀😀 the gene here", (9, 13, "X")))[0]) == [[("gene", "X")]]
    browser = lines([{"text": "😀他在北京读书", "label": [[4, 6, "X"]]}])
    with pytest.raises(InputError, match="--offsets=utf16"):
        read(tmp_path, browser)
    assert named(read(tmp_path, browser, offsets="utf16")[0]) == [[("北京", "X")]]
    assert named(read(tmp_path, record("😀😀 the gene", (9, 13, "X", "gene")))[0]) == [
        [("gene", "X")]
    ]
    assert named(read(tmp_path, record("😀😀 the gene", (7, 11, "X")))[0]) == [[("gene", "X")]]


def test_oddities_are_counted(tmp_path):
    spans = [(0, 2, "A"), (3, 9, "B"), (4, 8, "B"), (4, 8, "C"), (3, 4, "D")]
    gapped = {"sentence": ["a", "b", "c"], "ner": [{"index": [0, 2], "type": "X"}]}
    found, reading = read(tmp_path, record("The gene is", *spans) + lines([gapped]))
    assert named(found) == [[("Th", "A"), ("gene", "B"), ("gene", "C")], []]
    assert found[1].discontinuous == 1
    assert list(reading.notes.counts.values()) == [1] * 7


def test_long_records_stream_and_the_size_limit_holds(tmp_path, monkeypatch):
    monkeypatch.setattr("nner_jax.formats.streams.text._PIECE", 7)
    for name in ("w2ner", "label-studio", "layered"):
        assert len(read(tmp_path, SAMPLES[name][1])[0]) == 2
    for module in ("streams.text", "streams.json_values"):
        monkeypatch.setattr(f"nner_jax.formats.{module}.MAX_DOCUMENT_CHARACTERS", 50)
    for content in ("word " * 99, record("word " * 99)):
        with pytest.raises(InputError, match="at most 50,000,000 characters"):
            read(tmp_path, gzip.compress(content.encode()))


def test_an_archive_is_read_without_unpacking(tmp_path, monkeypatch):
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        member, link = tarfile.TarInfo("../escaped.conll"), tarfile.TarInfo("link.txt")
        member.size, link.type, link.linkname = 6, tarfile.SYMTYPE, str(tmp_path / "a.tgz")
        archive.addfile(member, io.BytesIO(b"a B-X\n"))
        archive.addfile(link)
    assert named(nner_jax.read(tmp_path / "a.tgz")) == [[("a", "X")]]
    assert not (tmp_path.parent / "escaped.conll").exists()
    monkeypatch.setattr("nner_jax.formats.streams.archives.MAX_ARCHIVE_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to more than"):
        nner_jax.read(tmp_path / "a.tgz")


@st.composite
def annotated(draw):
    parts = [
        "a",
        "IL",
        "2",
        "#",
        "-",
        " ",
        " ",
        "\n",
        "\r\n",
        "\t",
        "é",
        "😀",
        "東",
        ". The",
        "O",
        "B-X",
        "\u2028",
        "[",
        '{"',
    ]
    text = "".join(draw(st.lists(st.sampled_from(parts), max_size=14)))
    _, starts, ends = split_words(text)
    word = st.integers(0, max(len(starts) - 1, 0))
    chosen = draw(
        st.sets(
            st.tuples(word, word, st.sampled_from(["X", "NP", "a-b"])), max_size=5 if starts else 0
        )
    )
    found = document(text, *{(starts[min(a, b)], ends[max(a, b)], label) for a, b, label in chosen})
    return sorted(found.entities, key=reading_order), text


@pytest.mark.parametrize("to", ["jsonl", "brat", "columns", "doccano", "labelstudio"])
@given(examples=st.lists(annotated(), min_size=1, max_size=3))
def test_what_is_written_reads_back(to, examples):
    written = [
        nner_jax.Document(text, tuple(found), str(n)) for n, (found, text) in enumerate(examples, 1)
    ]
    with tempfile.TemporaryDirectory() as folder:
        write_documents(written, f"{folder}/out", to, Notes())
        found = list(read_path(f"{folder}/out", Reading()))
    if to == "columns":  # They keep no spacing, so offsets are compared without it.
        assert list(map(without_spaces, found)) == list(map(without_spaces, written))
    elif to in ("doccano", "labelstudio"):  # Their records have fields of their own.
        assert [(x.id, x.text, x.entities) for x in found] == [
            (x.id, x.text, x.entities) for x in written
        ]
    else:
        assert found == written


@pytest.mark.parametrize("to", ["csv", "tsv", "parquet"])
@given(example=annotated())
def test_a_table_holds_each_entity(to, example):
    entities, text = example
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/out.{to}"
        write_documents([nner_jax.Document(text, tuple(entities), "1")], path, to, Notes())
        options = {"sep": "\t" if to == "tsv" else ",", "dtype": {"text": str}, "na_filter": False}
        frame = pandas.read_parquet(path) if to == "parquet" else pandas.read_csv(path, **options)
    for entity, row in zip(entities, frame.itertuples(), strict=True):
        assert (row.start, row.end, row.label) == entity.key
        assert row.text in (entity.text, f"'{entity.text}")


def without_spaces(found):
    def offset(at):
        return len("".join(found.text[:at].split()))

    spans = {(offset(start), offset(end), label) for start, end, label in keys([found])[0]}
    return "".join(found.text.split()), spans


@pytest.mark.parametrize("to", ["jsonl", "columns"])
def test_tokens_sentences_and_tags_survive_writing(tmp_path, to):
    original, _ = read(tmp_path, SAMPLES["conll03"][1])
    write_documents(original, str(tmp_path / "out.gz"), to, Notes())
    assert nner_jax.read(tmp_path / "out.gz") == original
    assert original[0].tags[:2] == ("DT", "NN")


def test_brat_file_names_stay_in_their_folder_and_apart(tmp_path):
    written = [document("a", id=name) for name in ("../x", "A", "a", "a", "")]
    write_documents(written, str(tmp_path / "out"), "brat", Notes())
    assert len(nner_jax.read(tmp_path / "out")) == 5
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    with pytest.raises(InputError, match="new or empty folder"):
        write_documents(written, str(tmp_path / "out"), "brat", Notes())
