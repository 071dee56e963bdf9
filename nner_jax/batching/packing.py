"""Packs passages into rows, and rows into batches of at most three widths."""

import math
from bisect import bisect_left, insort
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from nner_jax.batching.passages import MAX_SLOTS


class Rows(NamedTuple):
    """The passages in each row of one batch."""

    width: int
    passages: list[list[int]]

    def padded(self, multiple: int) -> "Rows":
        """With empty rows, so that their number is a multiple of `multiple`."""
        missing = -len(self.passages) % multiple
        return Rows(self.width, self.passages + [[] for _ in range(missing)])


@dataclass(frozen=True)
class Plan:
    """Packed rows by their width. A batch has about `batch_slots` slots, whatever its width."""

    rows: dict[int, list[list[int]]]
    batch_slots: int

    @cached_property
    def batch_count(self) -> int:
        return sum(map(self._batches_of, self.rows))

    def batches(self, shuffle: np.random.Generator | None = None) -> list[Rows]:
        """One pass over every row. Batches of one width share the rows evenly."""
        batches = []
        for width, rows in self.rows.items():
            order = np.arange(len(rows)) if shuffle is None else shuffle.permutation(len(rows))
            for chosen in np.array_split(order, self._batches_of(width)):
                batch = Rows(width, [rows[row] for row in chosen])
                batches.append(batch.padded(self._height(width)))
        if shuffle is not None:
            batches = [batches[index] for index in shuffle.permutation(len(batches))]
        return batches

    def tight_batches(self, small_slots: int) -> list[Rows]:
        """One pass, in which the rows left over for a mostly empty batch take a few small ones."""
        full = Plan({}, self.batch_slots)
        small = Plan({}, small_slots)
        for width, rows in self.rows.items():
            height = self._height(width)
            left_over = len(rows) % height
            cut = len(rows) - left_over if left_over <= height // 2 else len(rows)
            if cut > 0:
                full.rows[width] = rows[:cut]
            if cut < len(rows):
                small.rows[width] = rows[cut:]
        return full.batches() + small.batches()

    def _height(self, width: int) -> int:
        return max(1, self.batch_slots // width)

    def _batches_of(self, width: int) -> int:
        return math.ceil(len(self.rows[width]) / self._height(width))


def choose_row_length(slots: Int[np.ndarray, " P"]) -> int:
    """The power of two that holds nine passages of ten."""
    usual = np.quantile(slots, 0.9)
    return int(np.clip(2 ** math.ceil(math.log2(usual)), 32, MAX_SLOTS))


def row_widths(row_length: int) -> tuple[int, int, int]:
    return row_length, min(2 * row_length, MAX_SLOTS), MAX_SLOTS


def pack(slots: Int[np.ndarray, " P"], row_length: int, rows_per_batch: int) -> Plan:
    """Best-fit packing, longest passage first. Wider rows take what `row_length` cannot hold."""
    widths = row_widths(row_length)
    by_width: dict[int, list[list[int]]] = {}
    rows: list[list[int]] = []
    gaps: list[tuple[int, int]] = []  # (free slots, row), sorted.
    order = np.argsort(-slots, kind="stable")
    for passage, size in zip(order.tolist(), slots[order].tolist(), strict=True):
        tightest = bisect_left(gaps, (size, 0))
        if tightest < len(gaps):
            free, row = gaps.pop(tightest)
        else:
            free = next(width for width in widths if width >= size)
            row = len(rows)
            rows.append([])
            by_width.setdefault(free, []).append(rows[row])
        rows[row].append(passage)
        if free > size:
            insort(gaps, (free - size, row))
    return Plan(by_width, row_length * rows_per_batch)
