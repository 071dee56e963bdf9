"""Records are read by their shape, and nothing that looks like a span is lost in silence."""

import csv
import io
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nner_jax
from nner_jax import InputError
from tests.helpers import ROOT, named, read
from tests.samples import LABEL_STUDIO, NESTED, TEXTS, lines

WORDS = st.sampled_from(["Orla", "went", "café", "Tarnwick", "😀", "to", "northern"])
UNITS = {
    "codepoints": len,
    "utf16": lambda text: len(text.encode("utf-16-le")) // 2,
    "utf8": lambda text: len(text.encode()),
    "lf": lambda text: len(text.replace("\r\n", "\n")),
}
SPANS = {
    "triple": lambda s, e, label, text: [s, e, label],
    "label first": lambda s, e, label, text: [label, s, e],
    "offsets": lambda s, e, label, text: {"start_offset": s, "end_offset": e, "label": label},
    "camel": lambda s, e, label, text: {"BeginOffset": s, "EndOffset": e, "Type": label},
    "quoted": lambda s, e, label, text: {"begin": s, "end": e, "tag": label, "text": text},
    "length": lambda s, e, label, text: {"offset": s, "length": e - s, "category": label},
    "inner pair": lambda s, e, label, text: {"span": [s, e], "entity_type": label},
    "inner object": lambda s, e, label, text: {"label": label, "at": {"start": s, "end": e}},
    "points": lambda s, e, label, text: {
        "label": [label],
        "points": [{"start": s, "end": e, "text": text}],
    },
    "value": lambda s, e, label, text: {
        "type": "labels",
        "value": {"start": s, "end": e, "labels": [label]},
    },
}


def as_table(records):
    stream = io.StringIO()
    writer = csv.DictWriter(stream, list(records[0]), delimiter=";")
    writer.writeheader()
    for record in records:
        writer.writerow({k: x if isinstance(x, str) else json.dumps(x) for k, x in record.items()})
    return stream.getvalue()


CONTAINERS = {
    "a.jsonl": lines,
    "array.json": lambda records: json.dumps(records, indent=1),
    "wrapped.json": lambda records: json.dumps({"version": 2, "examples": records}),
    "a.csv": as_table,
}


@st.composite
def texts_with_entities(draw):
    """Each as (text, [(start, end, label)])."""
    words = ["We", "saw", "that", *draw(st.lists(WORDS, min_size=1, max_size=6))]
    text, edges = "", []
    for word in words:
        edges.append((len(text), len(text) + len(word)))
        text += word + draw(st.sampled_from([" ", " ", "\r\n"]))
    word = st.integers(0, len(words) - 1)
    chosen = draw(st.sets(st.tuples(word, word, st.sampled_from(["PER", "event"])), max_size=3))
    return text + ".", sorted({(edges[min(a, b)][0], edges[max(a, b)][1], x) for a, b, x in chosen})


@settings(max_examples=400)
@given(
    examples=st.lists(texts_with_entities(), min_size=1, max_size=3, unique_by=lambda x: x[0]),
    text_key=st.sampled_from(["text", "data", "content", "Beschreibung"]),
    spans_key=st.sampled_from(["entities", "label", "spans", "ner", "my_marks", "gold.items"]),
    shape=st.sampled_from(list(SPANS)),
    unit=st.sampled_from(list(UNITS)),
    container=st.sampled_from(list(CONTAINERS)),
    random=st.randoms(),
)
def test_any_shape_reads_back_or_names_the_flag(
    examples, text_key, spans_key, shape, unit, container, random
):
    random.shuffle(examples)
    records, count = [], UNITS[unit]
    for number, (text, entities) in enumerate(examples):
        spans = [
            SPANS[shape](count(text[:s]), count(text[:e]), x, text[s:e]) for s, e, x in entities
        ]
        outer, _, inner = spans_key.partition(".")
        fields = [("id", number), (text_key, text), (outer, {inner: spans} if inner else spans)]
        records.append(dict(random.sample(fields, 3)))
    expected = [(text, set(entities)) for text, entities in examples]

    def found(**choices):
        with tempfile.TemporaryDirectory() as folder:
            documents, _ = read(Path(folder), CONTAINERS[container](records), container, **choices)
        return [(each.text, {e.key for e in each.entities}) for each in documents]

    assert found(offsets=unit) == expected
    try:
        guessed = found()
    except InputError as error:
        guessed, message = None, str(error)
    if guessed is None:
        assert "--offsets" in message or "outside the text" in message
    elif guessed != expected:  # Only bytes, which no annotation tool counts, may go unrecognised.
        assert (unit, shape in ("quoted", "points")) == ("utf8", False)


@pytest.mark.parametrize(
    "record",
    [
        {"text": "Ann met Bo", "people": [[0, 3, "P"]], "more": [[8, 10, "P"]]},
        {"text": "Ann met Bo", "label": {"P": [[0, 3], [8, 10]]}},
        {
            "text": "Ann met Bo",
            "spans": {"sc": [{"start": 0, "end": 3, "label": "P"}]},
            "ents": [[8, 10, "P"]],
        },
        {
            "text": "Ann met Bo",
            "label": [[0, 3, "P"], [8, 10, "P"]],
            "model_predictions": [[4, 7, "X"]],
        },
        {
            "text": "Ann met Bo",
            "ner": [[0, 3, "P"], [8, 10, "P"]],
            "events": [{"start": 4, "end": 7, "type": "X"}],
        },
        {
            "classes": ["P"],
            "annotations": [["Ann met Bo", {"entities": [[0, 3, "P"], [8, 10, "P"]]}], None],
        },
        {"words": ["Ann", "met", "Bo"], "bio": ["B-P", "O", "B-P"]},
        {"tokens": ["Ann", "met", "Bo"], "labels": ["P", "O", "P"]},
        {"tokens": ["Ann", "met", "Bo"], "spans": [[0, 0, "P"], [2, 2, "P"]]},
        {"tokens": ["Ann", "met", "Bo"], "spans": [[0, 1, "P"], [2, 3, "P"]]},
        {
            "text": "Ann met Bo",
            "tokens": ["Ann", "met", "Bo"],
            "entities": [
                {"start": 0, "end": 1, "label": "P"},
                {"start": 2, "end": 3, "label": "P"},
            ],
        },
        {
            "text": "Ann met Bo",
            "tokens": ["Ann", "met", "Bo"],
            "entities": [
                {"start": 0, "end": 3, "label": "P"},
                {"start": 8, "end": 10, "label": "P"},
            ],
        },
    ],
    ids=range(12),
)
def test_other_shapes(tmp_path, record):
    assert named(read(tmp_path, json.dumps(record))[0]) == [[("Ann", "P"), ("Bo", "P")]]


@pytest.mark.parametrize(
    ("record", "key"),
    [
        ({"text": "Ann met", "found": [{"word": "Ann", "label": "P"}]}, "found"),
        ({"text": "Ann met Bo", "tags": ["B-PER", "O"]}, "tags"),
        ({"text": "Ann met", "tokens": [{"text": "Ann", "ner": "B-PER"}]}, "tokens"),
        ({"text": "Ann met", "marks": [{"start": 0, "end": 3, "colour": "P"}]}, "marks"),
        ({"text": "Ann met", "suggestions": [[0, 3, "P"]]}, "suggestions"),
        ({"text": "Ann met", "start": 0, "end": 3, "label": "P"}, "start"),
        (
            {
                "text": "Ann met",
                "spans": [{"start": 0, "end": 3, "label": "P"}],
                "answer": "reject",
            },
            "spans",
        ),
        (LABEL_STUDIO[0] | {"annotations": []}, "predictions"),
    ],
    ids=range(8),
)
def test_spans_that_give_no_entity_are_an_error_but_not_for_predict(tmp_path, record, key):
    with pytest.raises(InputError, match=f'no entity was read.* "{key}'):
        read(tmp_path, json.dumps(record))
    if "answer" not in record:  # A rejected record is no document at all.
        assert len(read(tmp_path, json.dumps(record), purpose="texts")[0]) == 1


def test_fields_that_only_resemble_spans_pass_through(tmp_path):
    fields = {
        "user": {"name": "Ann", "location": "Oslo"},
        "periods": [{"start": "2020-01-01", "end": "2021-01-01", "type": "lease"}],
        "speech": [{"start": 0.5, "end": 1.25, "label": "Bo"}],
        "labels": [],
        "colours": [[1, 2, 3]],
    }
    (found,), _ = read(tmp_path, json.dumps({"text": "Ann met"} | fields))
    assert (found.entities, found.extra) == ((), fields)


def test_blanks_after_a_pubtator_title_move_no_entity(tmp_path):
    content = (ROOT / "tests/cases/pubtator/input.txt").read_text()
    assert read(tmp_path, content.replace("\n", " \n"))[0] == read(tmp_path, content)[0]


def test_a_large_wrapper_is_streamed(tmp_path, monkeypatch):
    records = [{"text": f"Ann {n}", "label": [[0, 3, "P"]]} for n in range(9000)]
    monkeypatch.setattr("nner_jax.formats.streams.json_values._LARGE", 100)
    monkeypatch.setattr("nner_jax.formats.streams.json_values.MAX_DOCUMENT_CHARACTERS", 100_000)
    wrapper = {"count": 12345, "names": ["P"], "documents": records, "end": None}
    assert named(read(tmp_path, json.dumps(wrapper, indent=1))[0]) == [[("Ann", "P")]] * 9000
    one = {"label": [[4 * n, 4 * n + 3, "P"] for n in range(2000)], "text": "Ann " * 2000}
    assert named(read(tmp_path, json.dumps(one, indent=1))[0]) == [[("Ann", "P")] * 2000]


@pytest.mark.parametrize(
    "content",
    [
        "d1\t0\t3\tAnn\tB-P\nd1\t4\t7\tmet\tO\nd1\t8\t10\tBo\tB-P\nd1\t10\t11\t.\tO\n",
        "Ann 0 3 B-P\nmet 4 7 O\nBo 8 10 B-P\n",
        "B-P\tAnn\nO\tmet\nB-P\tBo\n",
        "Ann P\nmet O\nBo P\n. O\n! O\n",
        "Ann P-B\nmet O\nBo P-B\n. O\n! O\n",
        'Ann;B-P\n";";O\nBo;B-P\n',
        "sentence_id\tword\ttag\n7\tAnn\tB-P\n7\tmet\tO\n7\tBo\tB-P\n",
        "sep=;\nWord;Tag;Sentence\nAnn;B-P;1\n;;\nmet;O\nBo;B-P;\n",
        "Ann|NN|B-P met|VB|O Bo|NN|B-P\n",
    ],
    ids=range(9),
)
def test_other_columns(tmp_path, content):
    assert named(read(tmp_path, content)[0]) == [[("Ann", "P"), ("Bo", "P")]]


@pytest.mark.parametrize(
    "text",
    [
        "Blood group O\nVitamin B\n",
        "Human\tM-CSF\nShed\tL-selectin\n",
        "Type I\nType O\n",
        "a,O\nb,c\n",
        '{"quoted"} text',
        '["Hello," she said]',
        "Cells\n1,2 done\n",
        "1|t|a\nb\n",
    ],
)
def test_plain_text_reaches_predict_whole(tmp_path, text):
    assert [each.text for each in read(tmp_path, text, "a.txt", purpose="texts")[0]] == [text]


def test_a_table_of_texts(tmp_path):
    table = 'Survey;;\n\nnr;id;Answer given;\n1;007;"We saw; it\r\nand ""more"" too"\n2;008;\n'
    found, _ = read(tmp_path, table, "a.csv")
    assert [(d.id, d.text, d.extra["nr"]) for d in found] == [
        ("007", 'We saw; it\r\nand "more" too', "1"),
        ("008", "", "2"),
    ]
    two = "title,abstract\nOne two three four,Five six seven eight\n"
    with pytest.raises(InputError, match=r"--text_column.*'title', 'abstract'"):
        read(tmp_path, two, "a.csv")
    (found,), _ = read(tmp_path, two, "a", text_column="abstract", id_column="title")
    assert (found.id, found.text) == ("One two three four", "Five six seven eight")
    for content, message in [
        ("text\na, b\n", "a.csv:2: it has 2 cells"),
        ('id,text\n1,"a\n2,b\n', "a.csv:2: a quote"),
        ('text,label\na,"[[0, 1, ""X"\n', "a.csv:2: the cell 'label' begins like JSON"),
        ("No header stands here\n", "--format=lines"),
    ]:
        with pytest.raises(InputError, match=message):
            read(tmp_path, content, "a.csv")


def test_every_input_is_read_and_copies_are_joined_across_them(cli):
    members = sorted((ROOT / "tests/cases/doccano-members/input").iterdir())
    _, out, _ = cli("inspect", *(f"--input={path}" for path in members), "--input=demo:dev")
    assert f"documents: {3 + len(nner_jax.read('demo:dev'))}" in out
    assert 'recognised: text in "text", spans in "label"' in out
    assert [len(each.entities) for each in nner_jax.read(members)] == [3, 3, 1]


def test_evaluate_reads_predictions_with_the_flags(cli, tmp_path):
    tasks = [{"data": {"b": x["data"]["text"], "c": "Some more words here"}} for x in LABEL_STUDIO]
    for name in ("annotations", "predictions"):
        filled = [
            task | {name: x["annotations"][:1]} for task, x in zip(tasks, LABEL_STUDIO, strict=True)
        ]
        (tmp_path / name).write_bytes(json.dumps(filled, ensure_ascii=False).encode("cp1252"))
    flags = f"--input={tmp_path / 'annotations'}", "--encoding=cp1252", "--text_column=b"
    cli("convert", *flags, f"--output={tmp_path / 'ours'}")
    for name in ("predictions", "ours"):
        cli(
            "evaluate",
            *flags,
            f"--predictions={tmp_path / name}",
            f"--output={tmp_path / 'a.json'}",
        )
        assert json.loads((tmp_path / "a.json").read_text())["correct"] == len(NESTED)
        (tmp_path / "a.json").unlink()
    found = nner_jax.read(tmp_path / "predictions", "predictions", encoding="cp1252")
    assert [each.text for each in found] == TEXTS


def test_labels_that_differ_by_case_or_spaces_are_noted(tmp_path):
    _, reading = read(
        tmp_path, lines([{"text": "a", "label": [[0, 1, x]]} for x in ("PER", "Per", "PER ")])
    )
    assert reading.notes.places["labels that differ only by case, kept apart"][0].endswith(
        "'PER' and 'Per'"
    )
    assert reading.notes.counts["labels with edge spaces, trimmed"] == 1


def test_labels_that_are_numbers(tmp_path):
    content = lines(
        [{"text": "a", "annotations": [{"start_offset": 0, "end_offset": 1, "label": 7}]}]
    )
    assert named(read(tmp_path, content, tag_names="7=PER,8=ORG")[0]) == [[("a", "PER")]]


def test_utf16_without_a_mark_may_start_with_any_character(tmp_path):
    for encoding in ("utf-16-le", "utf-16-be"):
        assert named(read(tmp_path, "北\tB-LOC\n京\tI-LOC\n".encode(encoding))[0]) == [
            [("北 京", "LOC")]
        ]


def test_webanno_counts_utf16_units_and_passes_over_other_layers(tmp_path):
    content = (
        "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.POS|coarseValue|PosValue\n#T_SP=webanno.custom.Drug|\n"
        "#T_RL=a.Dependency|DependencyType|BT_a.POS\n\n\n#Text=😀 x\\_y-z\n"
        "1-1\t0-2\t😀\tX\tX\t_\t_\t_\n1-2\t3-8\tx\\_y-z\tN\tN\t_\t_\t_\n1-2.1\t3-6\tx\\_y\t_\t_\t*\t_\t_\n"
    )
    (found,), _ = read(tmp_path, content)
    assert (found.text, named([found])) == ("😀 x_y-z", [[("x_y", "Drug")]])


def test_brat_is_written_as_brat_reads_it(cli, tmp_path):
    (tmp_path / "in").write_text(lines([{"text": "New \r\nYork", "label": [[0, 10, "LOC"]]}]))
    (tmp_path / "out").mkdir()
    assert (
        cli("convert", f"--input={tmp_path / 'in'}", "--to=brat", f"--output={tmp_path / 'out'}")[0]
        == 0
    )
    assert (tmp_path / "out/1.ann").read_text() == "T1\tLOC 0 3;6 10\tNew York\n"


def test_an_output_is_written_through_a_link(cli, tmp_path):
    (tmp_path / "real").write_text("before")
    (tmp_path / "link").symlink_to("real")
    cli("convert", "--input=demo:dev", f"--output={tmp_path / 'link'}")
    assert (tmp_path / "link").is_symlink()
    assert len(nner_jax.read(tmp_path / "real")) == len(nner_jax.read("demo:dev"))


def test_a_missing_corpus_gets_advice_that_any_command_can_follow(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("NNER_DATA_DIR", str(tmp_path))
    _, _, err = cli("inspect", "--input=conll03:dev")
    assert ("NNER_DATA_DIR" in err, "--" in err.replace(str(tmp_path), "")) == (True, False)


@pytest.mark.parametrize(
    "answer",
    [
        {"entities": {"P": ["Ann Lee", "Bob"], "L": []}},
        {"entities": [{"text": "ann  lee", "type": "P"}, {"text": "Bob", "type": "P"}]},
        {
            "output": {
                "entities": [{"entity": "Ann Lee", "label": "P"}, {"name": "Bob", "label": "P"}]
            }
        },
        {"response": 'Sure:\n```json\n[["Ann Lee", "P"], ["Bob", "P"]]\n```'},
    ],
    ids=range(4),
)
def test_strings_are_found_wherever_they_stand_on_word_edges(tmp_path, answer):
    found, reading = read(tmp_path, json.dumps({"text": "Ann Lee, JoAnn Lee, Ann Lee."} | answer))
    assert [e.key for e in found[0].entities] == [(0, 7, "P"), (20, 27, "P")]
    assert reading.notes.counts["strings that are not in their text, left out"] == 1


def test_an_answer_that_was_cut_short_teaches_nothing(tmp_path):
    records = [{"input": "Ann met", "output": x} for x in ('{"P": ["Ann"]}', '{"P": ["A', "{}")]
    assert named(read(tmp_path, lines(records))[0]) == [[("Ann", "P")], []]
