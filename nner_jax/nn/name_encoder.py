"""The frozen sentence encoder that turns the names of labels into vectors."""

import functools
import re
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, cast

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import unflatten_dict
from jaxtyping import Array, Float, Int

from nner_jax.config.schema import TransformerConfig
from nner_jax.core.errors import InputError, brief
from nner_jax.devices.platform import Platform
from nner_jax.nn.encoders.transformer import TransformerEncoder
from nner_jax.text.words import split_documents

WIDTHS = (8, 48)  # In pieces. A name is alone in its row, so no other changes its vector.
BLOCK = 16  # Names at a time.
REMEMBERED = 20_000
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_TAGS = {
    "fac": "facility",
    "gpe": "geopolitical entity",
    "loc": "location",
    "misc": "miscellaneous",
    "norp": "nationality or religious group",
    "org": "organization",
    "per": "person",
}


def as_words(label: str) -> str:
    """As "COOKING_UTENSIL" and "CookingUtensil" are "cooking utensil"."""
    words = " ".join(re.sub(r"[_-]", " ", _CAMEL_HUMP.sub(" ", label)).lower().split())
    return _TAGS.get(words, words)


class NameEncoder:
    def __init__(self, encoder: TransformerEncoder, weights: Mapping[str, np.ndarray]) -> None:
        """`weights` are by their paths in a transformer encoder, as "params/bert/norm/bias"."""
        self.encoder = encoder
        self.weights = weights
        self._vectors: dict[str, np.ndarray] = {}
        self._lock = threading.Lock()
        self._pool = jax.jit(
            functools.partial(_mean_states, encoder.network(Platform(), parent=None))
        )

    @classmethod
    def of_model(cls, name: str) -> "NameEncoder":
        encoder, weights = TransformerEncoder.create(
            TransformerConfig(model=name), split_documents([])
        )
        return cls(cast(TransformerEncoder, encoder), weights)

    @classmethod
    def from_json(
        cls, saved: Mapping[str, Any], weights: Mapping[str, np.ndarray]
    ) -> "NameEncoder":
        return cls(
            cast(TransformerEncoder, TransformerEncoder.from_json(TransformerConfig(), saved)),
            weights,
        )

    @property
    def size(self) -> int:
        return self.encoder.architecture.size

    def vectors(self, labels: Sequence[str]) -> Float[np.ndarray, "L N"]:
        """Of length one."""
        names = list(map(as_words, labels))
        with self._lock:
            if len(self._vectors) > REMEMBERED:
                self._vectors.clear()
            by_width: defaultdict[int, list[tuple[str, list[int]]]] = defaultdict(list)
            for name in set(names).difference(self._vectors):
                pieces = self._pieces(name)
                width = next(width for width in WIDTHS if len(pieces) <= width)
                by_width[width].append((name, pieces))
            for width, waiting in by_width.items():
                for first in range(0, len(waiting), BLOCK):
                    self._encode(waiting[first : first + BLOCK], width)
            return np.array([self._vectors[name] for name in names]).reshape(-1, self.size)

    def warm_up(self) -> None:
        for width in WIDTHS:
            self._encode([], width)

    @functools.cached_property
    def _variables(self) -> dict[str, Any]:
        return {
            "params": jax.device_put(unflatten_dict(dict(self.weights), sep="/")["params"]["bert"])
        }

    def _pieces(self, name: str) -> list[int]:
        lexicon = self.encoder.lexicon
        text = name.encode(errors="replace").decode()
        pieces = lexicon.tokenizer.encode(text, add_special_tokens=False).ids
        most = min(WIDTHS[-1], lexicon.window) - lexicon.margin
        if not 0 < len(pieces) <= most:
            raise InputError(
                f"the label {brief(name)} must be a few words: 1 to {most} word pieces."
            )
        return [lexicon.opening, *pieces, lexicon.closing]

    def _encode(self, names: Sequence[tuple[str, list[int]]], width: int) -> None:
        pieces = np.zeros((BLOCK, width), np.int32)
        segments = np.zeros((BLOCK, width), np.int32)
        for row, (_, of_name) in enumerate(names):
            pieces[row, : len(of_name)] = of_name
            segments[row, : len(of_name)] = 1
        sums = np.asarray(self._pool(self._variables, pieces, segments))
        for (name, _), total in zip(names, sums, strict=False):
            self._vectors[name] = total / np.linalg.norm(total)


def _mean_states(
    network: nn.Module, variables: Any, pieces: Int[Array, "R W"], segments: Int[Array, "R W"]
) -> Float[Array, "R N"]:
    """Up to a factor."""
    positions = jnp.arange(pieces.shape[1]) * segments
    with Platform().tracing():
        states = cast(Array, network.apply(variables, pieces, positions, segments))
    return (states * segments[..., None]).sum(axis=1)
