"""Cuts a document into a document for each sentence."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter, itemgetter

from nner_jax.core.document import Document, Span
from nner_jax.text.rules import TextRules
from nner_jax.text.words import split_documents

_STABLE = TextRules(layout=False)  # Workdirs hold the fingerprints of splits by these rules.


def sentences_of(document: Document, rules: TextRules = _STABLE) -> list[Document]:
    """A document for each sentence, with its entities, tokens and tags. No entity is cut."""
    words = split_documents([document], rules, keep_entities_whole=True)
    edges = [0, *words.starts[words.sentence_edges[1:-1]].tolist(), len(document.text)]
    entities = sorted(document.entities, key=attrgetter("start"))
    entity_starts = [entity.start for entity in entities]
    tokens = document.tokens or ()
    sentences = []
    for number, (start, end) in enumerate(pairwise(edges), start=1):
        inside = entities[bisect_left(entity_starts, start) : bisect_left(entity_starts, end)]
        # A token that holds a sentence break is cut in two.
        first_token = bisect_right(tokens, start, key=itemgetter(1))
        covered = slice(first_token, bisect_left(tokens, end, key=itemgetter(0)))
        moved_tokens = tuple(_within(token, start, end) for token in tokens[covered])
        sentence = replace(
            document,
            text=document.text[start:end],
            entities=tuple(entity.moved(-start) for entity in inside),
            id=f"{document.id}-{number}",
            tokens=document.tokens and moved_tokens,
            sentences=((0, end - start),),
            tags=document.tags and document.tags[covered],
            discontinuous=0,
            discontinuous_labels=(),
            extra={},
        )
        sentences.append(sentence)
    return sentences


def _within(span: Span, start: int, end: int) -> Span:
    return max(span[0], start) - start, min(span[1], end) - start
