"""The lexicon of the transformer encoder: word pieces, packed with positions that restart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from tokenizers import Tokenizer

from nner_jax.batching.batches import Layout, Table
from nner_jax.batching.words import Words


def split_into_pieces(tokenizer: Tokenizer, words: Sequence[str]) -> list[list[int]]:
    # The space marks a word's start for RoBERTa; a lone surrogate has no UTF-8 form.
    texts = [" " + word.encode(errors="replace").decode() for word in words]
    return [found.ids for found in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]


@dataclass(frozen=True, eq=False)
class Pieces:
    tokenizer: Tokenizer
    opening: int  # [CLS]
    closing: int  # [SEP]
    unknown: int
    window: int
    max_word_pieces: int

    margin: ClassVar[int] = 2

    def look_up(self, words: Words) -> Table:
        """A word with no pieces gets the unknown one; one with very many, its first and last."""
        half = max(1, min(self.max_word_pieces, (self.window - self.margin) // 2) // 2)
        table = np.full((len(words.spellings), 2 * half), -1, np.int32)
        for form, pieces in enumerate(split_into_pieces(self.tokenizer, words.spellings)):
            kept = pieces[:half] + pieces[half:][-half:] or [self.unknown]
            table[form, : len(kept)] = kept
        return {"pieces": table, "slots": (table >= 0).sum(axis=1)}

    def inputs(self, table: Table, words: Words, layout: Layout) -> Table:
        pieces, positions, segments = np.zeros((3, *layout.words.shape), np.int32)
        word_slots = np.full(layout.words.shape, -1, np.int32)
        for row, slot, first, stop in layout.placed:
            padded = table["pieces"][words.forms[first:stop]]
            owners, columns = np.nonzero(padded >= 0)
            end = slot + len(owners) + self.margin
            pieces[row, slot], pieces[row, end - 1] = self.opening, self.closing
            pieces[row, slot + 1 : end - 1] = padded[owners, columns]
            word_slots[row, slot + 1 : end - 1] = slot + owners
            positions[row, slot:end] = np.arange(end - slot)
            segments[row, slot:end] = layout.segments[row, slot]
        return {
            "pieces": pieces,
            "positions": positions,
            "segments": segments,
            "word_slots": word_slots,
        }
