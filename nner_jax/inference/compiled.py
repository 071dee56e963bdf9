"""Compiled functions that last only as long as their model."""

import functools
from collections.abc import Callable, Hashable
from typing import Any

import jax


class Compiled:
    """A global `jit` with a network as its static argument would keep every network for good."""

    def __init__(self) -> None:
        self._functions: dict[Hashable, Any] = {}

    def of(self, function: Callable[..., Any], *static: Hashable, **options: Hashable) -> Any:
        """`function` with its first arguments and `options` fixed."""
        key = function, *static, *options.items()
        if key not in self._functions:
            self._functions[key] = jax.jit(functools.partial(function, *static, **options))
        return self._functions[key]
