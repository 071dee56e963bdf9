"""What is learned from plain text before any network runs."""

import gzip

import pytest
from etils import epath

from nner_jax import Document, InputError
from nner_jax.config import DataConfig
from nner_jax.sources.plain_text import PlainText

LONG = "The kinase binds the IL-2 gene in resting T cells of all donors."


def stored(tmp_path, content, annotated=()):
    (tmp_path / "text.txt.gz").write_bytes(gzip.compress(content.encode()))
    text = PlainText(DataConfig(unlabelled=str(tmp_path / "text.txt.gz")), epath.Path(tmp_path))
    text.store(annotated)
    documents = [each for shard in range(text.shard_count()) for each in text.documents(shard)]
    return text, [each.text[start:end] for each in documents for start, end in each.sentences]


def test_a_file_past_the_limit_for_a_document_comes_whole_in_shards(tmp_path, monkeypatch):
    monkeypatch.setattr("nner_jax.formats.streams.text.MAX_DOCUMENT_CHARACTERS", 1000)
    monkeypatch.setattr("nner_jax.formats.readers.plain.BLOCK_CHARACTERS", 200)
    monkeypatch.setattr("nner_jax.sources.plain_text.SHARD_CHARACTERS", 900)
    sentences = [f"Sentence {number} is wrapped\nover two lines." for number in range(200)]
    text, found = stored(tmp_path, " ".join(sentences))
    assert found == sentences
    assert text.shard_count() > 5
    assert sum(len(words.forms) for words in text.words()) == 200 * 8


def test_copies_of_annotated_sentences_are_left_out_however_they_are_written(tmp_path):
    kept = ["It binds well.", "The kinase binds the IL-2 gene in mice.", "***"]
    copies = ["It  BINDS!", LONG.replace("-", " – "), f"We saw that {LONG.lower()}"]
    content = "\n\n".join(each for pair in zip(kept, copies, strict=True) for each in pair)
    assert stored(tmp_path, content, [Document("It binds ."), Document(LONG)])[1] == kept


def test_text_that_is_all_annotated_is_refused(tmp_path):
    with pytest.raises(InputError, match="no words beyond"):
        stored(tmp_path, LONG, [Document(LONG)])


@pytest.mark.parametrize(
    "joined",
    [
        "Role of IL-2\nin mice we saw it.",
        "We used vitamin D. role of IL-2.",
        "So it binds in all old mice too.",
    ],
)
def test_a_short_annotated_line_is_left_out_though_it_joins_its_neighbour(tmp_path, joined):
    annotated = [Document("Role of IL-2"), Document("It binds in all old mice.")]
    kept = "The role of IL-2 is small."
    assert not {"IL-2", "IL-2.", "old"} & set(
        " ".join(
            x for x in stored(tmp_path, f"{joined}\n\n{kept}", annotated)[1] if x != kept
        ).split()
    )
