"""The lexicon of the transformer encoder: word pieces, packed with positions that restart."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import ClassVar

import numpy as np
from tokenizers import Tokenizer

from nner_jax.batching.batches import Layout, Table
from nner_jax.batching.words import Words

# A word's pieces, and whether the first of them is also the last of the word before.
Split = tuple[list[int], bool]


def split_into_pieces(tokenizer: Tokenizer, words: Sequence[str]) -> list[list[int]]:
    """Each word on its own, after a space."""
    texts = [" " + _encodable(word) for word in words]
    return [found.ids for found in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]


@dataclass(frozen=True, eq=False)
class Pieces:
    tokenizer: Tokenizer
    opening: int  # [CLS]
    closing: int  # [SEP]
    unknown: int
    window: int
    max_word_pieces: int
    context: int
    from_text: bool = False  # Models of format version 1 split each word on its own.

    margin: ClassVar[int] = 2

    def __post_init__(self) -> None:
        self.tokenizer.encode_special_tokens = self.from_text  # A user's "[SEP]" is text.

    def look_up(self, words: Words) -> Table:
        """A word with no pieces gets the unknown one; one with very many, its first and last."""
        half = max(1, min(self.max_word_pieces, (self.window - self.margin) // 2) // 2)
        ids: list[int] = []
        slots, stops = [], []
        for pieces, shares in self._of_sentences(words) if self.from_text else self._alone(words):
            kept = pieces[:half] + pieces[half:][-half:] or [self.unknown]
            ids += kept[shares:]
            slots.append(len(kept))
            stops.append(len(ids))
        columns = {"pieces": ids, "slots": slots, "stops": stops}
        return {name: np.array(column, np.int32) for name, column in columns.items()}

    def inputs(self, table: Table, words: Words, layout: Layout) -> Table:
        pieces, positions, segments, firsts, stops = np.zeros((5, *layout.words.shape), np.int32)
        for segment, (row, slot, first, stop) in enumerate(layout.placed, start=1):
            ends = table["stops"][first:stop]
            starts = ends - table["slots"][first:stop]
            own = [self.opening, *table["pieces"][starts[0] : ends[-1]], self.closing]
            here = row, slice(slot, slot + len(own))
            pieces[here], positions[here], segments[here] = own, np.arange(len(own)), segment
            here, moved = (row, slice(slot, slot + stop - first)), slot + 1 - starts[0]
            firsts[here], stops[here] = starts + moved, ends + moved
        return {
            "pieces": pieces,
            "positions": positions,
            "segments": segments,
            "first_pieces": firsts,
            "stop_pieces": stops,
        }

    def _alone(self, words: Words) -> Iterator[Split]:
        by_form = split_into_pieces(self.tokenizer, words.spellings)
        return ((by_form[form], False) for form in words.forms.tolist())

    def _of_sentences(self, words: Words) -> Iterator[Split]:
        """The tokeniser gets each sentence as it was written, with one space for any gap."""
        spellings, forms = list(map(_encodable, words.spellings)), words.forms.tolist()
        spaced = words.starts != np.roll(words.ends, 1)
        spaced[words.sentence_edges[:-1]] = bool(self.context)
        parts = [" " * gap + spellings[x] for gap, x in zip(spaced.tolist(), forms, strict=True)]
        for first, stop in pairwise(words.sentence_edges.tolist()):
            ends = list(accumulate(map(len, parts[first:stop])))
            found = self.tokenizer.encode("".join(parts[first:stop]), add_special_tokens=False)
            pieces: list[list[int]] = [[] for _ in ends]
            shares = [False] * len(ends)
            word = 0
            for piece, (start, end) in zip(found.ids, found.offsets, strict=True):
                word = min(max(word, bisect_right(ends, start)), len(ends) - 1)
                pieces[word].append(piece)
                while end > ends[word]:  # As RoBERTa's ")." does.
                    word += 1
                    pieces[word], shares[word] = [piece], True
            yield from zip(pieces, shares, strict=True)


def _encodable(word: str) -> str:
    return word.encode(errors="replace").decode()  # A lone surrogate has no UTF-8 form.
