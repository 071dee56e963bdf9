"""Compiled functions that are freed with their model. A global `jit` would keep every network."""

import functools
from collections.abc import Callable, Hashable

import jax


class Compiler:
    def __init__(self) -> None:
        self._compiled: dict[Hashable, jax.stages.Wrapped] = {}

    def __call__(
        self, function: Callable[..., object], *fixed: Hashable, **named: Hashable
    ) -> jax.stages.Wrapped:
        """`function`, compiled with some of its arguments fixed."""
        key = function, fixed, tuple(named.items())
        if key not in self._compiled:
            self._compiled[key] = jax.jit(functools.partial(function, *fixed, **named))
        return self._compiled[key]
