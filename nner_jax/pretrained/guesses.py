"""Vectors for words that the source of the vectors lacks, guessed from their affixes."""

from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float
from scipy import sparse
from scipy.sparse import linalg

from nner_jax.batching.affixes import BUCKETS, CASELESS, hash_affixes

_RIDGE = 3.0
_ITERATIONS = 12


def fit_guesses(
    words: Sequence[str], vectors: Float[np.ndarray, "words D"]
) -> Float[np.ndarray, "buckets D"]:
    """By ridge regression: a vector for each hashed affix, so that a word's sum to its own."""
    buckets = hash_affixes(words)[:, CASELESS].ravel()
    rows = np.repeat(np.arange(len(words)), len(CASELESS))
    has = sparse.csr_array((np.ones(len(rows), np.float32), (rows, buckets)), (len(words), BUCKETS))
    shape, diagonal = (BUCKETS, vectors.shape[1]), has.sum(axis=0)[:, None] + _RIDGE

    def operator(apply: Callable[[np.ndarray], np.ndarray]) -> linalg.LinearOperator:
        size = (BUCKETS * vectors.shape[1],) * 2
        return linalg.LinearOperator(size, lambda x: apply(x.reshape(shape)), dtype=np.float32)

    table, _ = linalg.cg(
        operator(lambda x: has.T @ (has @ x) + _RIDGE * x),
        (has.T @ vectors).ravel(),
        M=operator(lambda x: x / diagonal),
        maxiter=_ITERATIONS,
    )
    return table.reshape(shape).astype(np.float32)
