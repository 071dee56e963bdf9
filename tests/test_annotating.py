"""`suggest`, `audit` and agreement."""

import json
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import nner_jax
from nner_jax import Document, Entity
from nner_jax.inference.suggestions import most_instructive
from tests import helpers
from tests.helpers import documents, write_corpus


def doubting(**scores):
    """A model that gives these words these scores, and has learned from nothing."""

    def stream(texts, **_):
        for text in texts:
            names = (word for word in text.split() if word in scores)
            yield Document(text, tuple(Entity(0, len(x), "X", x, scores[x]) for x in names))

    return SimpleNamespace(parts=[(SimpleNamespace(sentences=[], held_out=[]), ())], stream=stream)


def picks(model, texts, count):
    return [each.text for each in most_instructive(model, texts, count)]


def test_suggestions_are_doubtful_unlike_each_other_and_short():
    model = doubting(sure=0.999, maybe=0.5, perhaps=0.4)
    texts = ["sure a", "maybe b" + " c" * 30, "maybe d", "maybe e f", "MAYBE, d!", "perhaps g", " "]
    assert picks(model, texts, 2) == ["maybe d", "perhaps g"]
    assert picks(model, ["maybe d", "maybe  d", "", "sure a"], 9) == ["maybe d", "sure a"]


def test_suggest_holds_only_a_shortlist():
    def peak(count):
        texts = (f"{'maybe' if n == 70 else 'sure'} {n} {'x' * 2000}" for n in range(count))
        tracemalloc.start()
        (best,) = picks(doubting(sure=0.99, maybe=0.5), texts, 1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert best.startswith("maybe 70 ")
        return size

    assert peak(6000) - peak(2500) < 1_000_000  # The further texts are 7 MB.


def test_suggest_leaves_out_what_was_trained_or_scored_on(corpus, cli, tmp_path):
    dev = write_corpus(
        tmp_path / "dev.jsonl", documents(["The [protein IL-6] level rose in them."])
    )
    overrides = {"data.dev": dev, "train.max_steps": 2}
    nner_jax.train(helpers.tiny_config(corpus), tmp_path / "run", overrides)
    new = "The IL-9 gene is silent in B cells."
    texts = [documents()[0].text.upper(), new, "The IL-6 level rose in them.", new]
    (source := tmp_path / "texts.txt").write_text("\n".join(texts))
    flags = f"--model={tmp_path / 'run'}", f"--input={source}", "--format=lines", "--count=3"
    status, out, err = cli("suggest", *flags, "--to=labelstudio")
    assert (status, [task["data"]["text"] for task in json.loads(out)]) == (0, [new])
    assert "Picked 1 documents; 2 were annotated" in err
    assert "would replace an input" in cli("suggest", *flags, f"--output={source}")[2]
    nner_jax.load(tmp_path / "run").save(tmp_path / "bare", names=False)
    assert not len(nner_jax.load(tmp_path / "bare").predictor.held_out)


def test_audit_ranks_slips_of_each_kind_first(cli, tmp_path):
    line = "On day {} the {} gene was {} in {}."
    right = "[protein Tax]", "seen", "[cell T cells]"
    slips = {
        "spurious": ("Tax", "seen", "[cell T cells]"),
        "missed": ("[protein Tax]", "[cell seen]", "[cell T cells]"),
        "wrong type": ("[cell Tax]", "seen", "[cell T cells]"),
        "wrong boundary": ("[protein Tax]", "seen", "T [cell cells]"),
    }
    gold = documents([line.format(n, *x) for n, x in enumerate([*slips.values()] + [right] * 36)])
    source, config = write_corpus(tmp_path / "gold.jsonl", gold), helpers.tiny_config("")
    config.train.max_steps, config.data.folds = 100, 2
    flags = [f"--input={source}", f"--config={helpers.write_config(tmp_path / 'c.py', config)}"]
    flags.append(f"--workdir={tmp_path / 'run'}")
    status, out, _ = cli("audit", *flags)
    lines = list(map(json.loads, out.splitlines()))
    assert status == 0
    assert {x["id"]: x["kind"] for x in lines[:4]} == {
        each.id: kind for each, kind in zip(gold, slips, strict=False)
    }
    assert list(lines[0]) == ["id", "kind", "gold", "predicted", "score"]
    assert [x["score"] for x in lines] == sorted((x["score"] for x in lines), reverse=True)

    status, _, err = cli("audit", *flags, f"--output={tmp_path / 'audit.html'}")
    page = (tmp_path / "audit.html").read_text()
    assert (status, "Fold" in err, page.count("<article")) == (0, False, len(lines))
    assert cli("audit", *flags, "--output=audit.csv")[0] == 2


def test_a_name_is_expected_wherever_it_is_usually_marked():
    from nner_jax.training.auditing import _by_other_uses

    gold = documents(["[P Tax] rose.", "[P Tax] fell.", "[P Tax]", "Tax stayed.", "[D Tax gene]"])
    beliefs = list(_by_other_uses(gold))
    assert beliefs[0] == {(0, 3, "P"): 0.5}
    assert beliefs[3:] == [{(0, 3, "P"): 0.75}, {(0, 8, "D"): 0}]


def export(path, annotated, suggested=()):
    def results(document):
        spans = ({"start": e.start, "end": e.end, "labels": [e.label]} for e in document.entities)
        return [{"result": [{"type": "labels", "value": value} for value in spans]}]

    tasks = [{"data": {"text": x.text}, "annotations": results(x)} for x in annotated]
    tasks += [
        {"data": {"text": x.text}, "annotations": [], "predictions": results(x)} for x in suggested
    ]
    path.write_text(json.dumps(tasks))
    return path


def test_two_annotators_agree_on_what_both_have_done(cli, tmp_path):
    gold, output = documents(), tmp_path / "report.json"
    other = [replace(gold[1], entities=gold[1].entities[:1]), gold[3], gold[4], gold[4]]
    files = export(tmp_path / "a.json", gold[:5]), export(tmp_path / "b.json", other, gold[:1])
    reports = []
    for first, second in files, files[::-1]:
        flags = f"--input={first}", f"--predictions={second}", f"--output={output}"
        assert "--shared_only" in cli("evaluate", *flags)[2]
        status, out, _ = cli("evaluate", *flags, "--shared_only")
        assert (status, "Documents left out" in out) == (0, True)
        reports.append(json.loads(output.read_text()))
    assert [tuple(x["left_out"].values()) for x in reports] == [(2, 1), (1, 2)]
    np.testing.assert_allclose([x["f1"] for x in reports], 2 * 7 / (8 + 7))


@pytest.mark.parametrize("flag", ["--model=genia", "--predictions={}"])
def test_agreement_needs_two_files_with_a_text_in_common(flag, cli, corpus, tmp_path):
    other = write_corpus(tmp_path / "other.jsonl", documents(["[protein Nef]"]))
    status, _, err = cli("evaluate", f"--input={corpus}", flag.format(other), "--shared_only")
    assert status == 2
    assert ("needs --predictions" if "model" in flag else "share no document") in err
