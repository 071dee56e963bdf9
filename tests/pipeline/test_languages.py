import json

import nner_jax
from tests.text.test_language import GERMAN

ENGLISH = "Tim Cook left on Monday."


def test_a_foreign_document_gets_no_entities_and_is_named(caplog, tmp_path):
    nner_jax.load("english").save(tmp_path / "copy")
    german, english = nner_jax.load(tmp_path / "copy").predict([GERMAN, ENGLISH])
    assert (len(german.entities), len(english.entities)) == (0, 2)
    assert "1 (1: de)" in caplog.text


def test_only_foreign_documents_are_an_error_unless_something_reads_them(cli, trained, tmp_path):
    status, out, err = cli("predict", "--model=english", f"--text={GERMAN}")
    assert (status, out, "only English" in err) == (2, "", True)
    (tmp_path / "names.csv").write_text("name,label\nBremen,city\n")
    _, out, _ = cli(
        "predict", "--model=english", f"--names={tmp_path / 'names.csv'}", f"--text={GERMAN}"
    )
    assert [entity["text"] for entity in json.loads(out)["entities"]] == ["Bremen"]
    assert nner_jax.load(trained).predict(GERMAN, threshold=1e-6)[0].entities
