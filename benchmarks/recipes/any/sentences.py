"""Chooses and makes up the sentences that `any` learns from."""

import random
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from benchmarks.recipes.any.marking import Marked, Marks, listed_names
from benchmarks.recipes.any.taxonomy import NAME, TERM, Kind, Taxonomy, lines_of
from nner_jax.core.document import Span

RANDOM_SHARE = 0.15  # Of the chosen words, so that plain sentences are met too.


def most_instructive(sentences: Sequence[Marked], words: int, draw: random.Random) -> list[Marked]:
    """Those with most things of rare types and rare names for each word, and some at random."""
    types = Counter(kind.type for sentence in sentences for kind in sentence.marks.values())
    names = Counter(text[slice(*span)] for text, marks in sentences for span in marks)

    def merit(sentence: Marked) -> float:
        text, marks = sentence
        worth = sum(
            types[kind.type] ** -0.6 * names[text[slice(*span)]] ** -0.3
            for span, kind in marks.items()
        )
        return worth / (text.count(" ") + 8) * draw.uniform(0.5, 1)

    shuffled = draw.sample(list(sentences), len(sentences))
    at_random = _first_words(shuffled, int(RANDOM_SHARE * words))
    ranked = sorted(shuffled[len(at_random) :], key=merit, reverse=True)
    return at_random + _first_words(ranked, int((1 - RANDOM_SHARE) * words))


def with_listed_names(
    sentences: Sequence[Marked], taxonomy: Taxonomy, copies: int, draw: random.Random
) -> Iterator[Marked]:
    """Each listed name in the place of another of its type, and in frames that fit anything."""
    places: defaultdict[str, list[tuple[Marked, Span]]] = defaultdict(list)
    for sentence in sentences:
        for span, kind in sentence.marks.items():
            if sentence.text.count(" ") < 30:
                places[kind.type].append((sentence, span))
    listed = list(listed_names())
    by_type = defaultdict(list)
    for name, kind in listed:
        by_type[kind].append((name, kind))
    frames = lines_of("frames.txt")
    for name, kind in listed * copies:
        usable = [wider for wider in taxonomy.lineage(kind.type) if wider not in (NAME, TERM)]
        if host := next((wider for wider in usable if len(places[wider]) > 30), ""):
            sentence, span = draw.choice(places[host])
            yield replaced(sentence, span, name, kind)
        things = {"a": (name, kind), "b": draw.choice(by_type[kind]), "c": draw.choice(listed)}
        yield _filled(draw.choice(frames), things)


def replaced(sentence: Marked, span: Span, name: str, kind: Kind | None) -> Marked:
    """With `name` in the place of a stretch. Without a `kind`, that only takes the stretch out."""
    start, end = span
    shift = len(name) - (end - start)
    marks: Marks = {(start, start + len(name)): kind} if kind else {}
    for (first, stop), other in sentence.marks.items():
        if stop <= start:
            marks[first, stop] = other
        elif first >= end:
            marks[first + shift, stop + shift] = other
        elif first <= start and end <= stop and (first, stop) != span and not kind:
            marks[first, stop + shift] = other
    return Marked(sentence.text[:start] + name + sentence.text[end:], marks)


def without_quotes(sentence: Marked) -> Marked:
    """Our Wikipedia quotes every title, where other text seldom does."""
    for quote in reversed(list(re.finditer('"', sentence.text))):
        sentence = replaced(sentence, quote.span(), "", None)
    return sentence


def _filled(frame: str, things: dict[str, tuple[str, Kind]]) -> Marked:
    sentence = Marked(frame, {})
    for slot in reversed(list(re.finditer(r"\{(\w)\}", frame))):
        sentence = replaced(sentence, slot.span(), *things[slot[1]])
    return sentence


def _first_words(sentences: Sequence[Marked], words: int) -> list[Marked]:
    totals = list(accumulate(sentence.text.count(" ") + 1 for sentence in sentences))
    return list(sentences[: bisect_right(totals, words)])
