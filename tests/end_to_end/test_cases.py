"""Small files after public bug reports. Their sentences are invented and model-labelled."""

import json

import pytest

from tests.helpers import ROOT

CASES = sorted(path.parent for path in (ROOT / "tests/cases").glob("*/expected.json"))


def arguments(case, wanted):
    if names := next(case.glob("names*"), None):
        model = wanted.get("model", "none")
        return "predict", f"--model={model}", f"--names={names}", f"--text={wanted['text']}"
    source = f"--input={next(case.glob('input*'))}"
    if wanted.keys() & {"predict", "texts"}:
        return "predict", "--model=genia", source
    return "convert", source


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, cli):
    wanted = json.loads((case / "expected.json").read_text("utf-8"))
    status, out, err = cli(*arguments(case, wanted))
    if "error" in wanted:
        words = wanted["error"]
        assert status == 2
        assert any(word.lower() in err.rpartition(case.name)[2].lower() for word in words)
        return
    assert status == 0, err
    documents = [json.loads(line) for line in out.split("\n") if line]
    assert len(documents) == wanted.get("documents", len(documents))
    entities = [entity for each in documents for entity in each["entities"]]
    (kind,) = wanted.keys() & CHECKS.keys()
    CHECKS[kind](wanted, documents, entities)


def check_texts(wanted, documents, entities):
    assert [each["text"] for each in documents] == wanted["texts"]
    assert wanted.get("ids") in (None, [each["id"] for each in documents])


def check_has(wanted, documents, entities):
    text = " ".join(" ".join(each["text"] for each in documents).split())
    assert all(part in text for part in wanted["has"])
    assert all(text.count(part) == 1 for part in wanted.get("once", []))
    assert not any(part in text for part in wanted.get("lacks", []))


def check_entities(wanted, documents, entities):
    assert sorted([e["text"], e["label"]] for e in entities) == sorted(wanted["entities"])


def check_found(wanted, documents, entities):
    for entity, (text, label, kb_id) in zip(entities, wanted["found"], strict=True):
        assert (entity["text"], entity.get("kb_id")) == (text, kb_id)
        assert label in (None, entity["label"])


def check_never(wanted, documents, entities):
    assert entities
    assert not [e for e in entities if [e["text"], e["label"], e.get("kb_id")] in wanted["never"]]


def check_edges(wanted, documents, entities):
    starts, ends = tuple(wanted["no_entity_starts_with"]), tuple(wanted["no_entity_ends_with"])
    assert entities
    assert not [e for e in entities if e["text"].startswith(starts) or e["text"].endswith(ends)]
    assert wanted.get("text") in (None, documents[0]["text"])


CHECKS = {
    "texts": check_texts,
    "has": check_has,
    "entities": check_entities,
    "found": check_found,
    "never": check_never,
    "predict": check_edges,
}
