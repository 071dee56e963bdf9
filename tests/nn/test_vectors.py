import gzip

import numpy as np
import pytest

from nner_jax import Document, InputError
from nner_jax.batching.affixes import CASELESS, hash_affixes
from nner_jax.config import LstmConfig
from nner_jax.nn.pretrained.counting import fit_guesses, learn_vectors
from nner_jax.nn.pretrained.vectors import Wanted, initial_vectors
from nner_jax.text.words import split_documents
from tests.helpers import OLD_BERT
from tests.networks import predictor_of

VECTORS = {"The": [9, 9, 9], "the": [1, 2, 3], "Gene": [0.5, -1, 1e-3], "café": [4, 5, 6]}
TEXT = "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in VECTORS.items())
BINARY = [word.encode() + b" " + np.array(v, "<f4").tobytes() for word, v in VECTORS.items()]
FILES = {
    "glove": f"{TEXT}. . . 7 7 7\n".encode(),
    "word2vec text": f"4 3\n{TEXT}".replace("\n", " \n").encode(),
    "windows": f"\ufeff4 3\n{TEXT}".replace("\n", "\r\n").encode(),
    "binary": b"4 3\n" + b"\n".join(BINARY) + b"\n",
    "binary without line breaks": b"4 3\n" + b"".join(BINARY),
    "gzipped binary": gzip.compress(b"4 3\n" + b"".join(BINARY)),
}


def test_word_vectors_from_our_models(trained):
    old = predictor_of(trained)
    row = 1 + old.network.encoder.lexicon.words.index("gene")
    _, table = vectors_for(LstmConfig(vectors=str(trained)), ["absent", "gene"])
    np.testing.assert_allclose(table[2], 0.25 * old.variables["params"]["encoder"]["words"][row])
    config = LstmConfig(vectors=str(OLD_BERT), word_size=8)
    _, table = vectors_for(config, ["gene", "-", "gene-"])
    np.testing.assert_allclose(table[3], table[1:3].mean(axis=0), atol=1e-6)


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


def load(tmp_path, content, **settings):
    (tmp_path / "vectors").write_bytes(content)
    config = LstmConfig(vectors=str(tmp_path / "vectors"), **settings)
    return vectors_for(config, ["gene", "the", "absent"])


@pytest.mark.parametrize("kind", FILES)
def test_vector_files(tmp_path, kind):
    words, table = load(tmp_path, FILES[kind])
    assert list(words) == ["gene", "the", "absent"]
    np.testing.assert_allclose(table[:3], [[0, 0, 0], VECTORS["Gene"], VECTORS["the"]])
    assert 0 < np.abs(table[3]).max() <= 0.25


def test_frozen_vectors_keep_words_beyond_the_training_data(tmp_path):
    words, table = load(tmp_path, FILES["glove"], freeze_vectors=True)
    assert list(words[3:]) == ["café", ". . ."]
    assert table[3:].tolist() == [[0, 0, 0], [4, 5, 6], [7, 7, 7]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"the 1 2 3\ngene 1 2\n", "vectors:2: expected a word and 3 numbers"),
        (b"the 1 x 3\n", "vectors:1: not a vector"),
        (b"the 1 nan 3\n", "not finite"),
        (FILES["binary"][:-6], "promises 4 vectors, but it holds 3"),
        (FILES["gzipped binary"][:-12], "damaged gzip"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "fastText model. Use the .vec"),
        (b"other 1 2 3\n", "none of the training words"),
    ],
    ids=range(7),
)
def test_bad_vector_files(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, content)


def test_a_word_from_a_piece_table_is_the_mean_of_its_pieces(tiny_bert):
    _, table = vectors_for(LstmConfig(vectors=str(tiny_bert), word_size=8), ["gene", "-", "gene-"])
    assert table.shape == (4, 8)
    np.testing.assert_allclose(table[3], table[1:3].mean(axis=0), atol=1e-6)
    assert table[1:].std() == pytest.approx(0.3)


def test_extra_words_are_whole_pieces_of_the_source(tiny_bert):
    config = LstmConfig(vectors=str(tiny_bert), word_size=8, extra_words=3)
    words, table = vectors_for(config, ["the", "x1"])
    assert (words, len(table)) == (["the", "x1", "gene", "cell"], 5)


def test_vectors_of_another_language_get_a_warning(tiny_bert, caplog):
    config = LstmConfig(vectors=str(tiny_bert), word_size=4)
    vectors_for(config, ["the", "gene", "cell"])
    assert not caplog.text
    vectors_for(config, [*"猫犬馬米", "gene"])
    assert "knows only 1 of the text's 5 commonest words" in caplog.text


def vectors_for(config, words):
    return initial_vectors(config, Wanted(words, words, config.extra_words))
