"""Scores a GENIA model on bare strings, as they are and as people write them.

python -m benchmarks.raw_text [MODEL]
"""

import dataclasses
import re
import sys
from collections.abc import Callable

import nner_jax
from nner_jax import Document, Entity
from nner_jax.text import split_words

_GREEK = {"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "kappa": "κ", "zeta": "ζ"}
_TYPESET = _GREEK | {"-": "\u2010", "fi": "ﬁ", "fl": "ﬂ", "'": "’"}


def rewritten(document: Document, change: Callable[[int, str], tuple[str, str, str]]) -> Document:
    """`change` gives, for a word and its start: what goes before it, in its place and after it."""
    text, starts, ends, done = "", {}, {}, 0
    for word, start, end in zip(*split_words(document.text), strict=True):
        before, new, after = change(start, word)
        text += document.text[done:start] + before
        starts[start], ends[end], done = len(text), len(text) + len(new), end
        text += new + after
    # An entity that ends inside a word stays among the gold, where no model finds it.
    spans = [
        (starts.get(e.start, 0), ends.get(e.end, len(text)), e.label) for e in document.entities
    ]
    return Document(text, tuple(Entity(*span, text[span[0] : span[1]]) for span in spans))


def typeset(document: Document) -> Document:
    pattern = re.compile("|".join(_TYPESET))
    return rewritten(
        document, lambda _, word: ("", pattern.sub(lambda x: _TYPESET[x[0]], word), "")
    )


def capitals(document: Document) -> Document:
    return rewritten(document, lambda _, word: ("", word.upper(), ""))


def markdown(document: Document) -> Document:
    """The first entity that stands between spaces is bold, and an emoji follows it."""
    padded = f" {document.text} "
    free = (e for e in document.entities if padded[e.start] == padded[e.end + 1] == " ")
    if not (bold := next(free, None)):
        return document
    return rewritten(
        document,
        lambda at, word: ("**" * (at == bold.start), word, "** 🧬" * (at + len(word) == bold.end)),
    )


def main() -> None:
    model, test = nner_jax.load(*sys.argv[1:]), nner_jax.read("genia:test")
    texts = {"dev": nner_jax.read("genia:dev"), "test": test}
    texts |= {f"test, {x.__name__}": list(map(x, test)) for x in (typeset, capitals, markdown)}
    for name, gold in texts.items():
        bare = [dataclasses.replace(each, sentences=None) for each in gold]
        report = nner_jax.evaluate(bare, model)
        scores = " | ".join(f"{100 * report[key]:.2f}" for key in ("precision", "recall", "f1"))
        print(f"| {name} | {report['gold']:,} | {scores} |", flush=True)


if __name__ == "__main__":
    main()
