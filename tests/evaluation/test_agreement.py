import json
from dataclasses import replace

import numpy as np
import pytest

from tests.helpers import documents, write_corpus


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
