"""The lexicon of the transformer encoder: word pieces, packed with positions that restart."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import ClassVar

import numpy as np
from tokenizers import Tokenizer

from nner_jax.batching.batches import Layout, Table
from nner_jax.text import Words

# A word's pieces, and whether the first of them is also the last of the word before.
Split = tuple[list[int], bool]


def split_into_pieces(tokenizer: Tokenizer, words: Sequence[str]) -> list[list[int]]:
    """The ids of each word's pieces, when it stands on its own after a space."""
    texts = [" " + _encodable(word) for word in words]
    return [found.ids for found in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]


@dataclass(frozen=True, eq=False)
class Pieces:
    """A transformer's tokeniser, as a `Lexicon`."""

    tokenizer: Tokenizer
    opening: int  # [CLS]
    closing: int  # [SEP]
    unknown: int
    window: int
    max_word_pieces: int
    context: int
    from_text: bool  # Whether the tokeniser sees whole sentences, or each word on its own.

    margin: ClassVar[int] = 2

    def __post_init__(self) -> None:
        self.tokenizer.encode_special_tokens = self.from_text  # A user's "[SEP]" is text.

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self.__post_init__()  # A pickled tokeniser forgets that setting.

    def look_up(self, words: Words) -> Table:
        """A word with no pieces gets the unknown one; one with very many, its first and last."""
        half = max(1, min(self.max_word_pieces, (self.window - self.margin) // 2) // 2)
        ids: list[int] = []
        slots = []
        stops = []
        splits = self._of_sentences(words) if self.from_text else self._alone(words)
        for pieces, shares_first in splits:
            kept = pieces[:half] + pieces[half:][-half:] or [self.unknown]
            ids += kept[1:] if shares_first else kept
            slots.append(len(kept))
            stops.append(len(ids))
        columns = {"pieces": ids, "slots": slots, "stops": stops}
        return {name: np.array(column, np.int32) for name, column in columns.items()}

    def inputs(self, table: Table, words: Words, layout: Layout) -> Table:
        names = ("pieces", "positions", "segments", "first_pieces", "stop_pieces")
        inputs = {name: np.zeros(layout.words.shape, np.int32) for name in names}
        for segment, (row, slot, first, stop) in enumerate(layout.placed, start=1):
            ends = table["stops"][first:stop]
            starts = ends - table["slots"][first:stop]
            pieces = [self.opening, *table["pieces"][starts[0] : ends[-1]], self.closing]
            piece_slots = row, slice(slot, slot + len(pieces))
            inputs["pieces"][piece_slots] = pieces
            inputs["positions"][piece_slots] = np.arange(len(pieces))
            inputs["segments"][piece_slots] = segment
            word_slots = row, slice(slot, slot + stop - first)
            moved = slot + 1 - starts[0]
            inputs["first_pieces"][word_slots] = starts + moved
            inputs["stop_pieces"][word_slots] = ends + moved
        return inputs

    def _alone(self, words: Words) -> Iterator[Split]:
        by_form = split_into_pieces(self.tokenizer, words.spellings)
        return ((by_form[form], False) for form in words.forms.tolist())

    def _of_sentences(self, words: Words) -> Iterator[Split]:
        """The tokeniser gets each sentence as it was written, with one space for any gap."""
        spellings = list(map(_encodable, words.spellings))
        follows_gap = words.starts != np.roll(words.ends, 1)
        follows_gap[words.sentence_edges[:-1]] = bool(self.context)
        parts = [
            " " + spellings[form] if has_gap else spellings[form]
            for has_gap, form in zip(follows_gap.tolist(), words.forms.tolist(), strict=True)
        ]
        for first, stop in pairwise(words.sentence_edges.tolist()):
            yield from self._of_sentence(parts[first:stop])

    def _of_sentence(self, words: Sequence[str]) -> Iterator[Split]:
        ends = list(accumulate(map(len, words)))
        found = self.tokenizer.encode("".join(words), add_special_tokens=False)
        pieces: list[list[int]] = [[] for _ in words]
        shares_first = [False] * len(words)
        word = 0
        for piece, (start, end) in zip(found.ids, found.offsets, strict=True):
            word = min(max(word, bisect_right(ends, start)), len(words) - 1)
            pieces[word].append(piece)
            while end > ends[word]:  # As RoBERTa's ")." does.
                word += 1
                pieces[word] = [piece]
                shares_first[word] = True
        return zip(pieces, shares_first, strict=True)


def _encodable(word: str) -> str:
    return word.encode(errors="replace").decode()  # A lone surrogate has no UTF-8 form.
