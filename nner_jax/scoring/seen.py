"""Which names a model met in training. It keeps their hashes, which are part of its format."""

import zlib
from collections.abc import Iterable

import numpy as np
from jaxtyping import UInt32

from nner_jax.document import Document


def hash_name(text: str) -> int:
    """Ignores case and spaces."""
    return zlib.crc32("".join(text.lower().split()).encode(errors="surrogatepass"))


def hash_names(documents: Iterable[Document]) -> UInt32[np.ndarray, " names"]:
    hashes = {hash_name(entity.text) for document in documents for entity in document.entities}
    return np.array(sorted(hashes), np.uint32)
