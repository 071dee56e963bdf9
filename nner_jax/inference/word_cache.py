"""A lexicon that remembers what an encoder computes from a word alone."""

import functools
import math
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from jaxtyping import Array, Float

from nner_jax.batching.batches import Layout, Table
from nner_jax.devices.platform import Platform
from nner_jax.inference.compiler import Compiler
from nner_jax.nn.encoders import Encoder
from nner_jax.nn.encoders.base import PREPARED
from nner_jax.nn.network import Variables
from nner_jax.text import Words

CAPACITY = 16_384  # Spellings; more than a batch can hold, and about those of a chunk of prose.
# Words are always computed this many at a time, so a result never depends on its company.
BLOCK = 256


def _prepare(
    encoder: Encoder, platform: Platform, variables: Variables, inputs: Mapping[str, Array]
) -> Float[Array, "2 F D"]:
    return cast(Array, encoder.apply(variables, inputs, platform, method="prepare_words"))


class WordCache:
    """Holds the results for the spellings that were met last, and puts them into batches."""

    def __init__(
        self, encoder: Encoder, variables: Variables, platform: Platform, compiler: Compiler
    ) -> None:
        self.window = encoder.lexicon.window
        self.margin = encoder.lexicon.margin
        self.context = encoder.lexicon.context
        self._spell = encoder.lexicon.spell
        self._prepare = functools.partial(compiler(_prepare, encoder, platform), variables)
        self._places: OrderedDict[str, int] = OrderedDict()  # The longest unused comes first.
        self._table = np.empty(0, np.float32)
        self._lock = threading.Lock()

    def look_up(self, words: Words) -> Table:
        with self._lock:  # Ahead of the batches, since full blocks waste nothing.
            self._hold(words.spellings[:CAPACITY])
        return {"slots": np.ones(len(words.forms), np.int32)}

    def inputs(self, table: Table, words: Words, layout: Layout) -> dict[str, Any]:
        forms, which = np.unique(words.forms[layout.words], return_inverse=True)
        spellings = [words.spellings[form] for form in forms.tolist()]
        with self._lock:
            self._hold(spellings)
            # A table has room for every slot, so that its shape is fixed, and is mostly unused.
            tables = _aligned((2, which.size, self._table.shape[-1]))
            places = [self._places[word] for word in spellings]
            for held, direction in zip(self._table, tables, strict=True):
                held.take(places, 0, direction[: len(places)], mode="clip")
        return {PREPARED: (list(tables), [which.T, which.T[::-1]])}

    def _hold(self, spellings: Sequence[str]) -> None:
        missing = []
        for word in dict.fromkeys(spellings):
            if word in self._places:
                self._places.move_to_end(word)
            else:
                missing.append(word)
        for start in range(0, len(missing), BLOCK):
            block = missing[start : start + BLOCK]
            prepared = self._computed(block)
            if not len(self._table):
                self._table = np.empty((2, CAPACITY, prepared.shape[-1]), prepared.dtype)
            self._table[:, [self._take_place(word) for word in block]] = prepared

    def _computed(self, spellings: Sequence[str]) -> Float[np.ndarray, "2 F D"]:
        one_full_row = {
            name: np.resize(array, (1, BLOCK, *array.shape[1:]))
            for name, array in self._spell(spellings).items()
        }
        return np.asarray(self._prepare(one_full_row))[:, : len(spellings)]

    def _take_place(self, word: str) -> int:
        if len(self._places) == CAPACITY:
            _, place = self._places.popitem(last=False)
        else:
            place = len(self._places)
        self._places[word] = place
        return place


def _aligned(shape: tuple[int, ...]) -> np.ndarray:
    """JAX takes an array without a copy if it starts at a multiple of 64 bytes."""
    size = math.prod(shape)
    room = np.empty(size + 16, np.float32)
    return room[-room.ctypes.data % 64 // 4 :][:size].reshape(shape)
