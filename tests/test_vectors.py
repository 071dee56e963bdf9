import gzip

import numpy as np
import pytest

from nner_jax import InputError
from nner_jax.config import LstmConfig
from nner_jax.pretrained.vectors import initial_vectors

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


def load(tmp_path, content, **settings):
    (tmp_path / "vectors").write_bytes(content)
    config = LstmConfig(vectors=str(tmp_path / "vectors"), **settings)
    return initial_vectors(config, ["gene", "the", "absent"])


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
    _, table = initial_vectors(
        LstmConfig(vectors=str(tiny_bert), word_size=8), ["gene", "-", "gene-"]
    )
    assert table.shape == (4, 8)
    np.testing.assert_allclose(table[3], table[1:3].mean(axis=0), atol=1e-6)
    assert table[1:].std() == pytest.approx(0.3)


def test_extra_words_are_whole_pieces_of_the_source(tiny_bert):
    config = LstmConfig(vectors=str(tiny_bert), word_size=8, extra_words=3)
    words, table = initial_vectors(config, ["the", "x1"])
    assert (words, len(table)) == (["the", "x1", "gene", "cell"], 5)


def test_vectors_of_another_language_get_a_warning(tiny_bert, caplog):
    config = LstmConfig(vectors=str(tiny_bert), word_size=4)
    initial_vectors(config, ["the", "gene", "cell"])
    assert not caplog.text
    initial_vectors(config, [*"猫犬馬米", "gene"])
    assert "knows only 1 of the text's 5 commonest words" in caplog.text
