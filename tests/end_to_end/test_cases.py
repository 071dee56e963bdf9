"""Small files after public bug reports. Their sentences are invented and model-labelled."""

import json

import pytest

from tests.helpers import ROOT

CASES = sorted(path.parent for path in (ROOT / "tests/cases").glob("*/expected.json"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, cli):
    wanted = json.loads((case / "expected.json").read_text("utf-8"))
    command = "predict" if wanted.get("predict") or "texts" in wanted else "convert"
    model = ["--model=genia"] if command == "predict" else []
    status, out, err = cli(command, *model, f"--input={next(case.glob('input*'))}")
    if "error" in wanted:
        words = wanted["error"]
        assert status == 2
        assert any(word.lower() in err.rpartition(case.name)[2].lower() for word in words)
        return
    assert status == 0, err
    documents = [json.loads(line) for line in out.split("\n") if line]
    found = [[e["text"], e["label"]] for each in documents for e in each["entities"]]
    if "texts" in wanted:
        assert [each["text"] for each in documents] == wanted["texts"]
        assert wanted.get("ids") in (None, [each["id"] for each in documents])
        return
    if command == "convert":
        assert sorted(found) == sorted(wanted["entities"])
        assert len(documents) == wanted.get("documents", len(documents))
        return
    starts, ends = tuple(wanted["no_entity_starts_with"]), tuple(wanted["no_entity_ends_with"])
    assert found
    assert not [text for text, _ in found if text.startswith(starts) or text.endswith(ends)]
    assert wanted.get("text") in (None, documents[0]["text"])
