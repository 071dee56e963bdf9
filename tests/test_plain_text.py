"""What is learned from plain text before any network runs."""

import gzip

import numpy as np
import pytest
from etils import epath

from nner_jax import Document, InputError
from nner_jax.batching import Labels, split_documents
from nner_jax.batching.affixes import CASELESS, hash_affixes
from nner_jax.batching.targets import soft_targets
from nner_jax.config import DataConfig
from nner_jax.pretrained.counting import fit_guesses, learn_vectors
from nner_jax.training.plain_text import PlainText

LONG = "The kinase binds the IL-2 gene in resting T cells of all donors."


def stored(tmp_path, content, annotated=()):
    (tmp_path / "text.txt.gz").write_bytes(gzip.compress(content.encode()))
    text = PlainText(DataConfig(unlabelled=str(tmp_path / "text.txt.gz")), epath.Path(tmp_path))
    text.store(annotated)
    documents = [each for shard in range(len(text.sizes())) for each in text.documents(shard)]
    return text, [each.text[start:end] for each in documents for start, end in each.sentences]


def test_a_file_past_the_limit_for_a_document_comes_whole_in_shards(tmp_path, monkeypatch):
    monkeypatch.setattr("nner_jax.formats.text_stream.MAX_DOCUMENT_CHARACTERS", 1000)
    monkeypatch.setattr("nner_jax.formats.plain.BLOCK_CHARACTERS", 200)
    monkeypatch.setattr("nner_jax.training.plain_text.SHARD_CHARACTERS", 900)
    sentences = [f"Sentence {number} is wrapped\nover two lines." for number in range(200)]
    text, found = stored(tmp_path, " ".join(sentences))
    assert found == sentences
    assert len(text.sizes()) > 5
    assert sum(text.sizes()) == 200 * 8


def test_copies_of_annotated_sentences_are_left_out_however_they_are_written(tmp_path):
    kept = ["It binds well.", "The kinase binds the IL-2 gene in mice.", "***"]
    copies = ["It  BINDS!", LONG.replace("-", " – "), f"We saw that {LONG.lower()}"]
    content = "\n\n".join(each for pair in zip(kept, copies, strict=True) for each in pair)
    assert stored(tmp_path, content, [Document("It binds ."), Document(LONG)])[1] == kept


def test_text_that_is_all_annotated_is_refused(tmp_path):
    with pytest.raises(InputError, match="no words beyond"):
        stored(tmp_path, LONG, [Document(LONG)])


def test_words_with_the_same_company_get_near_vectors():
    random, kinds = np.random.default_rng(0), ("猫犬馬", "米麦豆", "東西南")
    frames = ("そ{}が走る", "白い{}を炊く", "風は{}へ")
    lines = [frames[kind].format(random.choice(list(kinds[kind]))) for kind in [0, 1, 2] * 200]
    parts = [split_documents(list(map(Document, lines[at::2]))) for at in (0, 1)]
    words, vectors = learn_vectors(lambda: parts, 100, 32, True)
    for kind in kinds:
        nearest = np.argsort(-vectors @ vectors[words.index(kind[0])])[:3]
        assert {words[index] for index in nearest} == set(kind)


def test_an_unknown_word_is_guessed_from_known_ones_of_its_kind():
    random = np.random.default_rng(0)
    stems = ["".join(random.choice(list("bdgklmnaeiou"), 5)) for _ in range(101)]
    kinds = {"itis": [1, 0, 0], "mycin": [0, 1, 0], "ville": [0, 0, 1]}
    words = [stem + ending for stem in stems[:-1] for ending in kinds]
    table = fit_guesses(words, np.array(list(kinds.values()) * 100, np.float32))
    guessed = table[hash_affixes([stems[-1] + ending for ending in kinds])[:, CASELESS]].sum(axis=1)
    np.testing.assert_allclose(guessed, np.eye(3), atol=0.15)


def test_answers_become_targets_where_they_fit_the_students_words_and_labels():
    documents = [Document("ab cd ef"), Document("gh")]
    answers = [
        [(0, 5, ["A"], 0.9), (0, 5, ["B"], 0.6), (1, 2, ["A"], 1.0), (6, 8, ["other"], 1.0)],
        [(0, 2, ["A"], 0.1), (0, 2, ["B", "other"], 0.3)],
    ]
    targets = soft_targets(split_documents(documents), documents, answers, Labels(("A", "B")))
    expected = [[0, 1, 1, 0.6], [0, 1, 2, 0.4], [3, 3, 2, 0.3]]
    np.testing.assert_allclose(np.transpose(targets[:4]), expected, rtol=1e-5)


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
