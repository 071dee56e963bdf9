import json
import re
import sys
from html.parser import HTMLParser

import pandas
import pytest

from tests import helpers
from tests.helpers import ROOT
from tests.samples import lines

HOSTILE = '<script>alert("x")</script> [/bold] \x1b[2J'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "--config=demo --config.train.epoch=1",
            "unknown key train.epoch. Did you mean train.epochs?",
        ),
        ("--config=demo --config.train.epochs=many", "train.epochs is 'many', but must be a whole"),
        ("--config=demo --config.train.epochs=-1", "must be at least 0"),
        ("--config=demo --config.head.form=x", "printed, no_chart"),
        ("--config=demo --config.data.train=absent.jsonl", "absent.jsonl: no such file"),
        ("--config=demo --config.encoder.vectors=absent.vec", "absent.vec: no such file"),
        ("--config=demo --coordinator=127.0.0.1:1", "--num_processes"),
        ("--config=custom", "data.train is empty"),
        ("--config=absent.py", "no such config file"),
        ("train", "needs --config"),
        ("predic", "Did you mean predict?"),
        ("predict --txt=a", "Did you mean --text?"),
        ("predict --text=a --model=absent", "absent: no such model folder"),
        ("predict --text=a --threshold=high", "threshold"),
        ("predict --text=a --workdir=b", "takes no --workdir"),
        ("predict --model=m", "either --input=PATH or --text"),
        ("evaluate --input=demo:dev --model=a --predictions=b", "either a model or predictions"),
        ("convert --input=demo:dev --to=jsonl --output=a.csv", "cannot hold --to=jsonl"),
        ("predict --text=a --output=a.xlsx", "no .xlsx file is written"),
        ("serve --port=70000", "cannot listen on 127.0.0.1:70000"),
        ("inspect --input=genia", "name a split"),
        ("inspect --input=demo:dev --encoding=klingon", "unknown encoding"),
        ("convert --input=demo:dev --to=xml", "jsonl, brat, columns"),
    ],
)
def test_a_mistake_gets_one_message(cli, arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = cli(*arguments.split())
    assert (status, out) == (2, "")
    assert message in err.splitlines()[-1]


def test_predict_keeps_order_ids_and_other_fields(cli, trained, tmp_path):
    records = [
        {"id": 7, "text": "Tax", "meta": {"a": 1}},
        {"text": ""},
        {"id": "z", "text": "\ud83d"},
    ]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    status, out, _ = cli("predict", f"--model={trained}", f"--input={tmp_path / 'in.jsonl'}")
    found = [json.loads(line) for line in out.splitlines()]
    assert [(each["id"], each["text"]) for each in found] == [
        (7, "Tax"),
        ("2", ""),
        ("z", "\ud83d"),
    ]
    assert (status, found[0]["meta"], found[1]["entities"]) == (0, {"a": 1}, [])
    assert found[0]["entities"][0].keys() == {"start", "end", "label", "text", "score"}


def test_shards_join_into_predictions_that_score_like_the_model(cli, trained, corpus, tmp_path):
    flags = "predict", f"--model={trained}", f"--input={corpus}", "--num_shards=4"
    (tmp_path / "all.jsonl").write_text(
        "".join(cli(*flags, f"--shard_index={n}")[1] for n in range(4))
    )
    report = tmp_path / "report.json"
    cli(
        "evaluate",
        f"--input={corpus}",
        f"--predictions={tmp_path / 'all.jsonl'}",
        f"--output={report}",
    )
    assert json.loads(report.read_text())["f1"] == 1


def test_an_output_is_whole_or_absent_and_never_the_input(cli, trained, tmp_path):
    source, output = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_text('{"text": "a"}\n{"text": ')
    output.write_text("before")
    (tmp_path / "link.jsonl").symlink_to(source)
    for command in (["convert"], ["predict", f"--model={trained}"]):
        assert cli(*command, f"--input={source}", f"--output={output}")[0] == 2
        for given in (source, tmp_path):
            _, _, err = cli(*command, f"--input={given}", f"--output={tmp_path / 'link.jsonl'}")
            assert "would replace an input" in err
    assert output.read_text() == "before"
    assert len(list(tmp_path.iterdir())) == 3


def test_users_text_stays_text(cli, trained, tmp_path):
    text = f"{helpers.documents()[0].text} {HOSTILE}"
    entities = [{"start": 4, "end": len(text) - 5, "label": HOSTILE}]
    (tmp_path / "in.jsonl").write_text(lines([{"id": HOSTILE, "text": text, "entities": entities}]))
    flags = (
        f"--input={tmp_path / 'in.jsonl'}",
        f"--model={trained}",
        f"--output={tmp_path / 'a.html'}",
    )
    for command in ("predict", "evaluate"):
        status, out, _ = cli(command, *flags)
        page = Page(tmp_path / "a.html")
        assert (status, "\x1b" in out) == (0, False)
        assert text[:-5] in page.text
        assert (tmp_path / "a.html").read_text().count("<script") == (command == "evaluate")
        assert not page.attributes & {"src", "href", 'alert("x")'}
    assert all(part in page.text for part in ("by threshold", "Confusion", "missed: 1", "spurious"))
    assert "[/bold] \\x1b[2J" in cli("inspect", flags[0])[1]


def test_predict_reads_parquet(cli, trained, tmp_path):
    columns = {
        "key": ["007", "8"],
        "note": ["Tax", None],
        "day": pandas.to_datetime(["2020-01-02"] * 2),
    }
    pandas.DataFrame(columns).to_parquet(tmp_path / "a.parquet")
    flags = f"--input={tmp_path / 'a.parquet'}", "--text_column=note", "--id_column=key", "--to=tsv"
    _, out, _ = cli("predict", f"--model={trained}", *flags)
    assert [line.split("\t")[:5] for line in out.splitlines()[1:]] == [
        ["007", "0", "3", "protein", "Tax"]
    ]


@pytest.mark.parametrize(
    ("module", "arguments", "extra"),
    [
        ("pyarrow", ["convert", "--input=demo:dev", "--output=a.parquet"], "tables"),
        ("spacy", ["inspect", f"--input={ROOT}/tests/cases/spacy-docbin/input.spacy"], "spacy"),
        ("uvicorn", ["serve"], "serve"),
        ("gcsfs", ["inspect", "--input=gs://absent/a"], "gcs"),
    ],
)
def test_a_missing_extra_is_named(cli, monkeypatch, module, arguments, extra):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "nner_jax.serving.server", raising=False)
    status, _, err = cli(*arguments)
    assert (status, f"'.[{extra}]'" in err) == (2, True)


def test_version(cli):
    assert re.fullmatch(r"nner-jax \d+\.\d+\.\d+\n", cli("--version")[1])
