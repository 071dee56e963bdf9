"""Word vectors by linear algebra: from the counts of plain text, and guessed from affixes."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from jaxtyping import Float
from scipy import sparse
from scipy.sparse import linalg

from nner_jax.batching.affixes import BUCKETS, CASELESS, hash_affixes
from nner_jax.batching.vocabulary import listable_counts
from nner_jax.core.errors import InputError
from nner_jax.text import Words
from nner_jax.text.widespread import MANY_DOCUMENTS

CONTEXT_WORDS = 10_000
MOST_COUNTED = 2_000_000
VECTOR_SCALE = 0.3
# The weight of a neighbour by its distance. The first two views tell kinds of words apart, and the
# last one topics.
_VIEWS: Sequence[Mapping[int, float]] = (
    {-1: 1, -2: 0.5},
    {1: 1, 2: 0.5},
    {side * distance: 0.25 for side in (-1, 1) for distance in range(1, 7)},
)
_SMOOTHING = 0.75
_RIDGE = 3.0
_ITERATIONS = 12


def learn_vectors(
    text: Callable[[], Iterable[Words]], most_words: int, size: int, lowercase: bool
) -> tuple[list[str], Float[np.ndarray, "words D"]]:
    """The commonest words, and the SVD of their positive PMI (Levy et al. 2015), in bounded memory.

    `text` is read twice.
    """
    key = str.lower if lowercase else str
    counts: Counter[str] = Counter()
    for part in text():
        counts.update(listable_counts(part, lowercase))
        if len(counts) > MOST_COUNTED:
            counts = Counter(dict(counts.most_common(MOST_COUNTED // 2)))
    words = [word for word, _ in counts.most_common(most_words)]
    if not words:
        raise InputError(
            f"no word stands in {MANY_DOCUMENTS} documents, and a model lists no rarer one. Give "
            "more text, or set --config.public_data=true if it holds nothing private."
        )
    ids = {word: index for index, word in enumerate(words)}
    together = sparse.csr_array((len(words), len(_VIEWS) * CONTEXT_WORDS), dtype=np.float32)
    for part in text():
        known = np.array([ids.get(key(word), -1) for word in part.spellings], np.int32)
        together += _neighbours(known[part.forms], np.cumsum(part.begins_sentence[:-1]), len(words))
    vectors = _reduced(_positive_pmi(together), size)
    lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return words, vectors / lengths * np.float32(VECTOR_SCALE * size**0.5)


def _neighbours(ids: np.ndarray, sentences: np.ndarray, word_count: int) -> sparse.csr_array:
    """How often each word has each common one near it, in each view."""
    rows = []
    columns = []
    weights = []
    for number, view in enumerate(_VIEWS):
        for distance, weight in view.items():
            here = np.arange(max(0, -distance), len(ids) - max(0, distance))
            word, other = ids[here], ids[here + distance]
            counted = (word >= 0) & (other >= 0) & (other < CONTEXT_WORDS)
            counted &= sentences[here] == sentences[here + distance]
            rows.append(word[counted])
            columns.append(other[counted] + number * CONTEXT_WORDS)
            weights.append(np.full(counted.sum(), weight, np.float32))
    places = np.concatenate(rows), np.concatenate(columns)
    shape = word_count, len(_VIEWS) * CONTEXT_WORDS
    return sparse.csr_array((np.concatenate(weights), places), shape)


def _positive_pmi(counts: sparse.csr_array) -> sparse.csr_array:
    """The positive PMI, in rows of length one, so that rare words weigh as much as common ones."""
    cells = counts.tocoo()
    contexts = counts.sum(axis=0) ** _SMOOTHING
    expected = counts.sum(axis=1)[cells.row] * contexts[cells.col] / max(contexts.sum(), 1)
    values = np.maximum(np.log(cells.data / expected), 0)
    lengths = np.sqrt(np.bincount(cells.row, values**2, counts.shape[0])) + 1e-9
    values = (values / lengths[cells.row]).astype(np.float32)
    table = sparse.csr_array((values, cells.coords), counts.shape)
    table.eliminate_zeros()
    return table


def _reduced(table: sparse.csr_array, size: int) -> Float[np.ndarray, "words D"]:
    """A randomised SVD (Halko et al. 2011), less its first component, which tells frequency."""
    basis = np.random.default_rng(0).standard_normal((table.shape[0], size + 40), np.float32)
    for _ in range(4):
        basis = np.linalg.qr(table @ (table.T @ basis)).Q
    small = table.T @ basis
    squares, turn = np.linalg.eigh(small.T @ small)
    vectors = (basis @ turn * np.maximum(squares, 0) ** 0.25)[:, ::-1][:, 1 : size + 1]
    return np.pad(vectors, ((0, 0), (0, size - vectors.shape[1])))


def fit_guesses(
    words: Sequence[str], vectors: Float[np.ndarray, "words D"]
) -> Float[np.ndarray, "buckets D"]:
    """By ridge regression: a vector for each hashed affix, so that a word's sum to its own."""
    buckets = hash_affixes(words)[:, CASELESS].ravel()
    rows = np.repeat(np.arange(len(words)), len(CASELESS))
    has = sparse.csr_array((np.ones(len(rows), np.float32), (rows, buckets)), (len(words), BUCKETS))
    shape = BUCKETS, vectors.shape[1]
    diagonal = has.sum(axis=0)[:, None] + _RIDGE

    def operator(apply: Callable[[np.ndarray], np.ndarray]) -> linalg.LinearOperator:
        """SciPy solves for one vector, so the table is flat outside `apply`."""
        size = math.prod(shape)
        return linalg.LinearOperator(
            (size, size), lambda flat: apply(flat.reshape(shape)), dtype=np.float32
        )

    table, _ = linalg.cg(
        operator(lambda guess: has.T @ (has @ guess) + _RIDGE * guess),
        (has.T @ vectors).ravel(),
        M=operator(lambda residual: residual / diagonal),
        maxiter=_ITERATIONS,
    )
    return table.reshape(shape).astype(np.float32)
