"""Shrinks a model for the repository."""

import numpy as np

from nner_jax.storage import model_folder
from nner_jax.storage.model_folder import Saved

LARGE_TABLE = 500_000  # Numbers.


def compacted(saved: Saved, large_table: int = LARGE_TABLE) -> Saved:
    """Large tables in 8 bits, other weights in 16, and no hashes of sentences: megabytes."""
    tensors = {}
    for name, array in saved.tensors.items():
        if array.ndim == 2 and array.size > large_table:
            scales = (np.abs(array).max(axis=1, keepdims=True) / 127).clip(1e-4).astype(np.float16)
            tensors[name] = np.round(array / scales).clip(-127, 127).astype(np.int8)
            tensors[name + model_folder.SCALES] = scales
        elif name not in ("sentences", "held_out"):
            tensors[name] = array.astype(np.float16) if array.dtype.kind == "f" else array
    return saved._replace(tensors=tensors)
