"""Scores a GENIA model on bare strings, as they are and as people write them.

python -m benchmarks.raw_text [MODEL] [--dev]
"""

import dataclasses
import re
import sys
import textwrap
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import NamedTuple

import nner_jax
from benchmarks.running import in_groups, percent, table_row
from nner_jax import Document, Entity
from nner_jax.core.nesting import inner
from nner_jax.text import split_words

_GREEK = {"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "kappa": "κ", "zeta": "ζ"}
_HEADINGS = ("Background", "Materials and methods", "RESULTS", "2.1 Further findings")
_CITATIONS = ("[12]", "12", "¹²", "[3,4]", "16,17", "7", "4–6")
_TYPESET = _GREEK | {"-": "\u2010", "fi": "ﬁ", "fl": "ﬂ", "'": "’"}


class Rewriting(NamedTuple):
    """What takes the place of a word. Only `word` belongs to its entities."""

    word: str
    before: str = ""
    after: str = ""


def rewritten(document: Document, change: Callable[[str, int], Rewriting]) -> Document:
    """`change` takes a word and its start."""
    text = ""
    new_starts = {}
    new_ends = {}
    done = 0
    for word, start, end in zip(*split_words(document.text), strict=True):
        new = change(word, start)
        text += document.text[done:start] + new.before
        new_starts[start] = len(text)
        text += new.word
        new_ends[end] = len(text)
        text += new.after
        done = end
    entities = []
    for entity in document.entities:
        # An entity that ends inside a word stays among the gold, where no model finds it.
        start = new_starts.get(entity.start, 0)
        end = new_ends.get(entity.end, len(text))
        entities.append(Entity(start, end, entity.label, text[start:end]))
    return Document(text, tuple(entities))


def typeset(document: Document) -> Document:
    pattern = re.compile("|".join(_TYPESET))

    def change(word: str, start: int) -> Rewriting:
        return Rewriting(pattern.sub(lambda found: _TYPESET[found[0]], word))

    return rewritten(document, change)


def capitals(document: Document) -> Document:
    return rewritten(document, lambda word, _: Rewriting(word.upper()))


def markdown(document: Document) -> Document:
    """The first entity that stands between spaces is bold, and an emoji follows it."""
    padded = f" {document.text} "
    spaced = (
        entity
        for entity in document.entities
        if padded[entity.start] == padded[entity.end + 1] == " "
    )
    bold = next(spaced, None)
    if not bold:
        return document

    def change(word: str, start: int) -> Rewriting:
        before = "**" if start == bold.start else ""
        after = "** 🧬" if start + len(word) == bold.end else ""
        return Rewriting(word, before, after)

    return rewritten(document, change)


def wrapped(document: Document) -> Document:
    """With line breaks in the place of some spaces."""
    lines = textwrap.wrap(document.text, 72, break_on_hyphens=False, break_long_words=False)
    text = "\n".join(lines)
    _, old_starts, _ = split_words(document.text)
    _, new_starts, _ = split_words(text)
    characters = list(document.text)
    for old, new in zip(old_starts, new_starts, strict=True):
        if text[new - 1 : new] == "\n":
            characters[old - 1] = "\n"
    return Document("".join(characters), document.entities)


def headings(document: Document) -> Document:
    """One above every third sentence, with no blank line."""
    starts = [start for start, _ in document.sentences or ()]
    above = {start: f"\n{heading}\n" for start, heading in zip(starts[::3], cycle(_HEADINGS))}
    return rewritten(document, lambda word, start: Rewriting(word, before=above.get(start, "")))


def citations(document: Document) -> Document:
    """After every full stop that ends a sentence."""
    stops = [end - 1 for _, end in document.sentences or ()]
    after = dict(zip(stops, cycle(_CITATIONS)))

    def change(word: str, start: int) -> Rewriting:
        return Rewriting(word, after=after.get(start, "") if word == "." else "")

    return rewritten(document, change)


def set_out(names: Sequence[Document], gaps: Sequence[str]) -> list[Document]:
    """Twelve names a document, each followed by the next of `gaps`."""
    documents = []
    for group in in_groups(names, 12):
        text = ""
        entities = []
        for name, gap in zip(group, cycle(gaps)):
            entities += [entity.moved(len(text)) for entity in name.entities]
            text += name.text + gap
        documents.append(Document(text, tuple(entities)))
    return documents


def outermost_names(documents: Sequence[Document]) -> list[Document]:
    """Each different one as a document, with the entities in it."""
    names: dict[str, Document] = {}
    for document in documents:
        covered = inner(document.entities, document.entities)
        for outer in document.entities:
            if outer.key not in covered:
                inside = tuple(
                    entity.moved(-outer.start)
                    for entity in document.entities
                    if outer.start <= entity.start and entity.end <= outer.end
                )
                names.setdefault(outer.text, Document(outer.text, inside))
    return list(names.values())


def main() -> None:
    """With `--dev`, the forms are made of dev, on which the rules for text are chosen."""
    split = "dev" if "--dev" in sys.argv else "test"
    model = nner_jax.load(next((name for name in sys.argv[1:] if name != "--dev"), "genia"))
    sentences = nner_jax.read(f"genia:{split}")
    abstracts = nner_jax.read(f"genia_abstracts:{split}")
    names = outermost_names(sentences)
    texts = {"sentences": sentences}
    for form in (typeset, capitals, markdown):
        texts[f"sentences, {form.__name__}"] = list(map(form, sentences))
    texts["abstracts"] = abstracts
    for form in (wrapped, headings, citations):
        texts[f"abstracts, {form.__name__}"] = list(map(form, abstracts))
    texts["names, one at a time"] = names
    texts["names, a list"] = set_out(names, "\n")
    texts["names, a table"] = set_out(names, "\t\t\n")
    for name, gold in texts.items():
        bare = [dataclasses.replace(document, sentences=None) for document in gold]
        report = nner_jax.evaluate(bare, model)
        scores = [percent(report[key], 2) for key in ("precision", "recall", "f1")]
        print(table_row(name, f"{report['gold']:,}", *scores), flush=True)


if __name__ == "__main__":
    main()
