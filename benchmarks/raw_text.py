"""Scores a GENIA model on bare strings, as they are and as people write them.

python -m benchmarks.raw_text [MODEL] [--dev]
"""

import dataclasses
import re
import sys
import textwrap
from collections.abc import Callable, Sequence
from itertools import cycle

import nner_jax
from nner_jax import Document, Entity
from nner_jax.nesting import inner
from nner_jax.text import split_words

_GREEK = {"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "kappa": "κ", "zeta": "ζ"}
_HEADINGS = ("Background", "Materials and methods", "RESULTS", "2.1 Further findings")
_CITATIONS = ("[12]", "12", "¹²", "[3,4]", "16,17", "7", "4–6")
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


def wrapped(document: Document) -> Document:
    text = "\n".join(
        textwrap.wrap(document.text, 72, break_on_hyphens=False, break_long_words=False)
    )
    starts = dict(zip(split_words(document.text)[1], split_words(text)[1], strict=True))
    breaks = {old for old, new in starts.items() if text[new - 1 : new] == "\n"}
    lines = "".join("\n" if at + 1 in breaks else x for at, x in enumerate(document.text))
    return Document(lines, document.entities)


def headings(document: Document) -> Document:
    """One above every third sentence, with no blank line."""
    above = dict(zip([start for start, _ in document.sentences or ()][::3], cycle(_HEADINGS)))
    return rewritten(
        document, lambda at, word: (f"\n{above[at]}\n" if at in above else "", word, "")
    )


def citations(document: Document) -> Document:
    """After every full stop that ends a sentence."""
    after = dict(zip([end - 1 for _, end in document.sentences or ()], cycle(_CITATIONS)))
    return rewritten(document, lambda at, word: ("", word, after.get(at, "") * (word == ".")))


def set_out(names: Sequence[Document], gaps: Sequence[str]) -> list[Document]:
    """Twelve names a document, each followed by the next of `gaps`."""
    documents = []
    for at in range(0, len(names), 12):
        text, entities = "", list[Entity]()
        for name, gap in zip(names[at : at + 12], cycle(gaps)):
            entities += (entity.moved(len(text)) for entity in name.entities)
            text += name.text + gap
        documents.append(Document(text, tuple(entities)))
    return documents


def outermost_names(documents: Sequence[Document]) -> list[Document]:
    """Each different one as a document, with the entities in it."""
    names: dict[str, Document] = {}
    for document in documents:
        covered = inner(document.entities, document.entities)
        for outer in (entity for entity in document.entities if entity.key not in covered):
            own = (e for e in document.entities if outer.start <= e.start and e.end <= outer.end)
            names.setdefault(
                outer.text, Document(outer.text, tuple(e.moved(-outer.start) for e in own))
            )
    return list(names.values())


def main() -> None:
    """With `--dev`, the forms are made of dev, on which the rules for text are chosen."""
    split = "dev" if "--dev" in sys.argv else "test"
    model = nner_jax.load(*(name for name in sys.argv[1:] if name != "--dev"))
    sentences, abstracts = (nner_jax.read(f"{x}:{split}") for x in ("genia", "genia_abstracts"))
    abstracts = [dataclasses.replace(x, text=x.text.replace("\n", " ")) for x in abstracts]
    names = outermost_names(sentences)
    texts = {
        "sentences": sentences,
        **{f"sentences, {x.__name__}": map(x, sentences) for x in (typeset, capitals, markdown)},
        "abstracts": abstracts,
        **{f"abstracts, {x.__name__}": map(x, abstracts) for x in (wrapped, headings, citations)},
        "names, one at a time": names,
        "names, a list": set_out(names, "\n"),
        "names, a table": set_out(names, "\t\t\n"),
    }
    for name, gold in texts.items():
        report = nner_jax.evaluate([dataclasses.replace(x, sentences=None) for x in gold], model)
        scores = " | ".join(f"{100 * report[key]:.2f}" for key in ("precision", "recall", "f1"))
        print(f"| {name} | {report['gold']:,} | {scores} |", flush=True)


if __name__ == "__main__":
    main()
