"""The word vectors that the LSTM encoder starts from."""

import hashlib
import json
import logging
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from tokenizers import Tokenizer

from nner_jax.batching.pieces import split_into_pieces
from nner_jax.batching.vocabulary import Vocabulary, by_frequency, word_counts
from nner_jax.config import LstmConfig
from nner_jax.config.schema import MINILM
from nner_jax.core.errors import InputError
from nner_jax.nn.pretrained.hub_model import HubModel
from nner_jax.nn.pretrained.vector_files import VectorEntry, read_vectors
from nner_jax.storage import model_folder
from nner_jax.storage.locating import locate, names_model
from nner_jax.system.paths import as_path, children
from nner_jax.text.words import Words

log = logging.getLogger(__name__)

PIECE_VECTOR_SCALE = 0.3
# Frozen vectors serve words that training never saw just as well, so the commonest are kept.
EXTRA_FROZEN_WORDS = 100_000
EXTRA_TRAINED_WORDS = 30_000  # These take the place of the rare words of private text.
COMMON_WORDS = 500
_VECTOR_FILE = re.compile(r"\.(txt|vec|bin|gz|w2v)$")


class Wanted(NamedTuple):
    """The words to look up in a source of vectors."""

    listed: Sequence[str]  # Those of the training text that the vocabulary may list.
    in_text: Sequence[str]  # All of them, the commonest first.
    extra: int  # How many of the source's first words are kept, whether or not the text has them.

    @classmethod
    def of(cls, corpus: Words, vocabulary: Vocabulary, config: LstmConfig) -> "Wanted":
        in_text = by_frequency(word_counts(corpus, config.lowercase))
        in_place_of_rare = 0 if corpus.listable is None else EXTRA_TRAINED_WORDS
        return cls(vocabulary.words, in_text, config.extra_words or in_place_of_rare)


def word_storage(config: LstmConfig) -> tuple[str, float]:
    """The collection that holds the table of words, and the factor that it gets on use.

    Adam's steps ignore a weight's scale, so a table that is scaled down on use learns slower.
    """
    return ("constants", 1.0) if _is_frozen(config) else ("params", config.word_rate)


def initial_vectors(
    config: LstmConfig, wanted: Wanted
) -> tuple[Sequence[str], Float[np.ndarray, "ids D"]]:
    """The final word list, and its table. Row 0 is the unknown word.

    The list starts with the listed words; for an open vocabulary, with those that the source has.
    """
    path = as_path(config.vectors)
    if path.exists() and not path.is_dir():
        words, vectors = _from_entries(config, wanted, read_vectors(path))
    elif names_model(config.vectors):
        words, vectors = _from_our_model(config, wanted)
    elif _VECTOR_FILE.search(config.vectors) and not path.exists():
        raise InputError(f"{config.vectors}: no such file of word vectors (encoder.vectors).")
    else:
        source = HubModel(config.vectors)
        pieces = source.lexicon()
        table = source.piece_table()
        words, vectors = _from_pieces(config, wanted, table, pieces.tokenizer, pieces.unknown)
    return words, np.pad(vectors, ((1, 0), (0, 0))).astype(np.float32)


def fingerprint_vectors(name: str) -> str:
    """Tells files, folders and models of vectors apart. A name on the hub has no fingerprint."""
    if not name:
        return ""
    if names_model(name):
        return model_folder.fingerprint(locate(name))
    path = as_path(name)
    if not path.exists():
        return ""
    digest = hashlib.sha256()
    for file in children(path) or [path]:
        if not file.is_dir():
            with file.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:16]


def warn_if_foreign(name: str, words: Sequence[str], knows: Callable[[str], bool]) -> None:
    """Warns if `name` knows few of the corpus's `words`, which are by falling frequency."""
    common = [word for word in words[:COMMON_WORDS] if word.isalpha()]
    known = sum(map(knows, common))
    if 3 * known < len(common):
        log.warning(
            "%s knows only %d of the text's %d commonest words. Is it of another language? Set "
            "encoder.vectors to vectors or a hub model of that language, or start from `pretrain`.",
            name,
            known,
            len(common),
        )


def _is_frozen(config: LstmConfig) -> bool:
    return config.freeze_vectors or config.open_vocabulary


def _from_our_model(
    config: LstmConfig, wanted: Wanted
) -> tuple[Sequence[str], Float[np.ndarray, "words D"]]:
    """An LSTM's word vectors count as a file of vectors, and a transformer as one from the hub."""
    folder = locate(config.vectors, "encoder.vectors")
    description, _, tensors = model_folder.read(folder)
    encoder = description["encoder"]
    lexicon = description["lexicon"]
    if encoder["kind"] == "transformer":
        table = tensors["params/encoder/bert/pieces/embedding"]
        pieces = lexicon["pieces"]
        tokenizer = Tokenizer.from_str(json.dumps(pieces["tokenizer"]))
        return _from_pieces(config, wanted, table, tokenizer, pieces["unknown"])
    if encoder["kind"] != "lstm":
        raise InputError(
            f"{folder} (encoder.vectors): a {encoder['kind']} encoder gives no vectors."
        )
    collection, scale = word_storage(LstmConfig(**encoder))
    table = tensors[f"{collection}/encoder/words"][1:] * scale
    entries = zip(lexicon["words"], (row.copy for row in table), strict=True)
    return _from_entries(config, wanted, entries)


def _from_pieces(
    config: LstmConfig,
    wanted: Wanted,
    table: Float[np.ndarray, "pieces P"],
    tokenizer: Tokenizer,
    unknown: int,
) -> tuple[Sequence[str], Float[np.ndarray, "words D"]]:
    """The mean of each word's pieces, along the table's principal components."""

    def knows(word: str) -> bool:
        """An English vocabulary has letters of other scripts, but has learned little of them."""
        (pieces,) = split_into_pieces(tokenizer, [word])
        is_learned = word.isascii() or config.vectors != MINILM
        return len(pieces) == 1 and pieces != [unknown] and is_learned

    warn_if_foreign(config.vectors, wanted.in_text, knows)
    table = table - table.mean(axis=0)
    _, components = np.linalg.eigh(table.T @ table)
    components = components[:, ::-1][:, : config.word_size]
    # An eigenvector's sign is arbitrary, and every host must choose the same.
    components *= np.sign(np.take_along_axis(components, np.abs(components).argmax(0)[None], 0))
    table = table @ components
    words = wanted.listed
    if count := _extra_words(config, wanted, config.open_vocabulary):
        spelled = tokenizer.decode_batch([[piece] for piece in range(tokenizer.get_vocab_size())])
        whole = [word.strip() for word in spelled if word.strip().isalnum()]
        extra = [word.lower() if config.lowercase else word for word in whole[:count]]
        words = list(dict.fromkeys([*words, *extra]))
    pieces = split_into_pieces(tokenizer, words)
    vectors = np.stack([table[ids or [unknown]].mean(axis=0) for ids in pieces])
    return words, vectors * PIECE_VECTOR_SCALE / vectors.std()


def _from_entries(
    config: LstmConfig, wanted: Wanted, entries: Iterable[VectorEntry]
) -> tuple[Sequence[str], Float[np.ndarray, "words D"]]:
    in_text = set(wanted.in_text)
    found: dict[str, np.ndarray] = {}
    first_words = []
    extra = _extra_words(config, wanted, _is_frozen(config))
    for rank, (word, vector) in enumerate(entries):
        key = word.lower() if config.lowercase else word
        if rank < extra:
            first_words.append(key)
        # Of several spellings the lower-case one wins, or else the first.
        if (key in in_text or rank < extra) and (key not in found or key == word):
            found[key] = vector()
    covered = len(in_text & found.keys())
    if not covered:
        raise InputError(f"{config.vectors}: it has a vector for none of the training words.")
    log.info("%s has vectors for %d of %d training words", config.vectors, covered, len(in_text))
    warn_if_foreign(config.vectors, wanted.in_text, found.__contains__)
    words = wanted.listed
    if config.open_vocabulary:
        words = [word for word in words if word in found]
    words = list(dict.fromkeys([*words, *first_words]))
    shape = (len(words), len(next(iter(found.values()))))
    # As in the papers: BENSC gives missing words zeros, and RBM, which trains them, noise.
    noise = 0.0 if config.freeze_vectors else 0.25
    vectors = np.random.default_rng(0).uniform(-noise, noise, shape).astype(np.float32)
    for row, word in enumerate(words):
        vectors[row] = found.get(word, vectors[row])
    return words, vectors


def _extra_words(config: LstmConfig, wanted: Wanted, is_frozen: bool) -> int:
    return EXTRA_FROZEN_WORDS if is_frozen and not config.extra_words else wanted.extra
