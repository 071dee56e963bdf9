"""From text to things: groups, links and counts, through every door."""

import csv
import io
import json

import pandas
import pytest
import spacy

import nner_jax
from nner_jax.names.loading import load_names, load_vocabulary
from nner_jax.pipeline import Options
from nner_jax.serving.served import Served
from tests.helpers import document, documents, write_corpus

STORY = "Marta Vale joined the United Nations in Geneva. Mrs Vale left the UN in May."
PEOPLE = {"Q1": ["Marta Vale"]}


@pytest.fixture(scope="module")
def english():
    return nner_jax.load("english")


def test_counts_over_documents(cli, tmp_path):
    lines = [
        "[PER Ann Lee] met [ORG =Orin]. [PER Lee] left.",
        "[PER ANN LEE] and [PER Ken Lee] saw [ORG the United Nations], or [ORG UN].",
    ]
    corpus = write_corpus(tmp_path / "gold.jsonl", documents(lines))
    status, out, _ = cli("convert", f"--input={corpus}", "--to=counts")
    assert status == 0
    assert list(csv.reader(io.StringIO(out))) == [
        ["canonical", "label", "kb_id", "mentions", "documents", "spellings"],
        ["Ann Lee", "PER", "", "3", "2", "ANN LEE|Ann Lee|Lee"],
        ["United Nations", "ORG", "", "2", "1", "UN|the United Nations"],
        ["'=Orin", "ORG", "", "1", "1", "'=Orin"],
        ["Ken Lee", "PER", "", "1", "1", "Ken Lee"],
    ]
    nner_jax.write(documents(lines), tmp_path / "counts.parquet", "counts")
    assert list(pandas.read_parquet(tmp_path / "counts.parquet")["mentions"]) == [3, 2, 1, 1]


def test_a_name_inside_a_mention_of_its_own_thing_is_not_counted_again(cli, tmp_path):
    lines = ["[ORG [ORG Orin] Systems] left [ORG the Bank of [GPE Ireland]]. [ORG Orin] grew."]
    corpus = write_corpus(tmp_path / "gold.jsonl", documents(lines))
    _, out, _ = cli("convert", f"--input={corpus}", "--to=counts")
    mentions = {row["canonical"]: row["mentions"] for row in csv.DictReader(io.StringIO(out))}
    assert mentions == {"Orin Systems": "2", "Bank of Ireland": "1", "Ireland": "1"}


def test_linking_adds_and_removes_nothing_and_follows_groups(english, tmp_path):
    (plain,) = english.predict(STORY)
    (found,) = english.predict(STORY, group=True, link=PEOPLE)
    assert [entity.key for entity in found.entities] == [entity.key for entity in plain.entities]
    frame = nner_jax.to_frame([found], sentences=True).set_index("text")
    assert list(frame.loc["Vale", ["kb_id", "canonical", "link_score"]]) == ["Q1", "Marta Vale", 1]
    assert list(frame.loc["UN", ["canonical", "sentence"]]) == ["United Nations", STORY[48:]]
    nner_jax.write([found], tmp_path / "found.jsonl")
    assert nner_jax.read(tmp_path / "found.jsonl") == [found]


def test_a_vocabulary_of_other_labels_is_refused(english):
    with pytest.raises(nner_jax.InputError, match="--rename"):
        english.predict(STORY, link={"city": ["Geneva"]})


def test_evaluate_scores_ids(tmp_path):
    def with_ids(*ids):
        marked = document("a b c d", *((at, at + 1, "X") for at in (0, 2, 4, 6)[: len(ids)]))
        entities = [
            nner_jax.Entity(*e.key, e.text, kb_id=i)
            for e, i in zip(marked.entities, ids, strict=True)
        ]
        return [nner_jax.Document(marked.text, tuple(entities))]

    gold = with_ids("1|2", "3", "4", "5")
    links = nner_jax.evaluate(gold, predictions=with_ids("2|1", "9", None))["links"]
    assert (links["precision"], links["recall"], links["accuracy"]) == (1 / 2, 1 / 4, 1 / 3)
    assert "links" not in nner_jax.evaluate(gold, predictions=with_ids(None))


def test_a_changed_id_changes_the_servers_version():
    versions = set()
    for kb_id in ("X:1", "X:2"):
        listed = {kb_id: ["gout"]}
        versions.add(Served.of([], Options(names=load_names(listed))).version)
        versions.add(Served.of([], Options(vocabulary=load_vocabulary(listed))).version)
    assert len(versions) == 4


def test_spacy_has_the_names_and_fills_empty_ents(tmp_path):
    (tmp_path / "people.json").write_text(json.dumps(PEOPLE))
    nlp = spacy.blank("en")
    config = {"model": "english", "group": True, "link": str(tmp_path / "people.json")}
    nlp.add_pipe("nner_jax", config=config)
    doc = nlp(STORY)
    (surname,) = (span for span in doc.spans["sc"] if span.text == "Vale")
    assert (surname._.canonical, surname._.link_score, surname.kb_id_) == ("Marta Vale", 1, "Q1")
    assert doc.ents[0].text == "Marta Vale"
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "X", "pattern": "joined"}])
    assert [span.text for span in nlp(STORY).ents] == ["joined"]


def test_english_keeps_a_name_through_its_document_and_leaves_a_sentence_alone(english):
    later = "The estate was sold to Vale."
    (alone,) = english.predict(later)
    (story,) = english.predict(f"Marta Vale is a farmer. {later}")
    assert [entity.label for entity in alone.entities] != ["PERSON"]
    assert [entity.label for entity in story.entities] == ["PERSON", "PERSON"]


def test_english_finds_no_short_form_or_quotation_mark_in_a_name(english):
    text = 'At Harvard University she advised the United Nations, and read "The Washington Post".'
    (found,) = english.predict(text)
    names = ["Harvard University", "the United Nations", "The Washington Post", "Washington"]
    assert [entity.text for entity in found.entities] == names
