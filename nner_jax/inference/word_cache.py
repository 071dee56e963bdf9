"""A lexicon that remembers what an encoder computes from a word alone."""

import math
import threading
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

import numpy as np

from nner_jax.batching import Words
from nner_jax.batching.batches import Layout, Table
from nner_jax.devices import Platform
from nner_jax.encoders.base import PREPARED, Encoder

CAPACITY = 8192  # Spellings; more than a batch can hold.
# Words are always computed this many at a time, so a result never depends on its company.
BLOCK = 256


def _prepare(encoder: Encoder, platform: Platform, variables: Any, inputs: Any) -> Any:
    return encoder.apply(variables, inputs, platform, method="prepare_words")


class WordCache:
    def __init__(self, encoder: Encoder, variables: Any, platform: Platform, compiled: Any) -> None:
        self._prepare = compiled(_prepare, encoder, platform)
        self._encoder, self._variables, lexicon = encoder, variables, encoder.lexicon
        self.window, self.margin, self.context = lexicon.window, lexicon.margin, lexicon.context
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
            for held, table in zip(self._table, tables, strict=True):
                held.take(places, 0, table[: len(places)], mode="clip")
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
            inputs = self._encoder.lexicon.spell(block)
            inputs = {name: np.resize(x, (1, BLOCK, *x.shape[1:])) for name, x in inputs.items()}
            prepared = np.asarray(self._prepare(self._variables, inputs))
            if not len(self._table):
                self._table = np.empty((2, CAPACITY, prepared.shape[-1]), prepared.dtype)
            for word in block:
                is_full = len(self._places) == CAPACITY
                place = self._places.popitem(last=False)[1] if is_full else len(self._places)
                self._places[word] = place
            self._table[:, [self._places[word] for word in block]] = prepared[:, : len(block)]


def _aligned(shape: tuple[int, ...]) -> np.ndarray:
    """JAX takes an array without a copy if it starts at a multiple of 64 bytes."""
    size = math.prod(shape)
    room = np.empty(size + 16, np.float32)
    return room[-room.ctypes.data % 64 // 4 :][:size].reshape(shape)
