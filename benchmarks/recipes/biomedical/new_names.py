"""Puts names that the corpora lack into their sentences: MeSH's, recent ones and made-up drugs."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.recipes.building import lines_of
from benchmarks.recipes.editing import as_one_sentence, marked, replaced
from benchmarks.running import data
from nner_jax import Document
from nner_jax.core.nesting import outermost
from nner_jax.formats import Reading
from nner_jax.formats.lists import read_names
from nner_jax.text.dividing import sentences_of

MOST_WORDS = {"Disease": 4, "Chemical": 2}
RECENT_SHARE = {"Disease": 0.06, "Chemical": 0.3, "Species": 1.0}
# MeSH counts proteins among its chemicals, and our label for those is `Gene`.
_PROTEIN = re.compile(
    r"(?i)ases?\b|protein|receptor|factor|antigen|antibod|globulin|channel|subunit|transporter|rna"
    r"|dna|kine|leukin|agent|drug|compound|inhibitor|blocker|agonist|vaccine|\d|^\S{1,4}$"
)
_EPONYM = re.compile(r"(?i)(?:(?P<name>\S+)(?= (?:disease|syndrome)$)|\S+'s)")


class NewNames:
    def __init__(self, draw: random.Random) -> None:
        self._draw = draw
        lines = (line.split(": ", 1) for line in lines_of(Path(__file__).with_name("recent.txt")))
        self._recent = {kind: items.split("; ") for kind, items in lines}
        by_id: defaultdict[tuple[str, str | None], list[str]] = defaultdict(list)
        for part in ("diseases", "chemicals"):
            for entry in read_names(data(f"linking/mesh-{part}.tsv.gz"), Reading()):
                by_id[entry.label, entry.kb_id].append(entry.name)
        self._mesh: defaultdict[str, list[list[str]]] = defaultdict(list)  # Each thing's names.
        for (label, _), names in by_id.items():
            is_protein = label == "Chemical" and _PROTEIN.search(names[0])
            usable = [name for name in names[:6] if _reads_as_text(name, label)]
            if usable and not is_protein:
                self._mesh[label].append(usable)

    def sentences(
        self, documents: Sequence[Document], count: int, labels: Sequence[str]
    ) -> Iterator[Document]:
        """Sentences of `documents`, with new names in the place of most that have `labels`."""
        frames = [
            sentence
            for document in documents
            for sentence in sentences_of(document)
            if sentence.text.count(" ") < 25
            and "(" not in sentence.text  # A short form would no longer fit.
            and any(entity.label in labels for entity in sentence.entities)
        ]
        for sentence in self._draw.choices(frames, k=count):
            for entity in reversed(outermost(sentence.entities)):
                is_modifier = sentence.text.startswith("-", entity.end) or entity.text.endswith(
                    "ic"
                )
                if entity.label in labels and self._draw.random() < (0.3 if is_modifier else 0.8):
                    name = self._name(entity.label)
                    name = name[0].upper() + name[1:] if entity.start == 0 else name
                    new = marked(name, [(0, len(name), entity.label)])
                    sentence = replaced(sentence, entity.span, new)
            yield as_one_sentence(sentence)

    def _name(self, label: str) -> str:
        choose = self._draw.choice
        if self._draw.random() > RECENT_SHARE[label]:
            return _as_in_text(choose(choose(self._mesh[label])))
        if label != "Chemical":
            return choose(self._recent[label])
        parts = ["opening", *["middle"] * choose([1, 1, 2]), "ending"]
        return "".join(choose(self._recent[part]) for part in parts)


def _reads_as_text(name: str, label: str) -> bool:
    is_short = name.count(" ") < MOST_WORDS[label]
    return (
        is_short
        and not re.search(r"[,(]", name)
        and not (label == "Chemical" and _PROTEIN.search(name))
    )


def _as_in_text(name: str) -> str:
    """MeSH gives every word a capital. Symbols keep theirs, and so may people's names."""
    if _EPONYM.match(name):
        first, _, rest = name.partition(" ")
        return f"{first} {rest.lower()}".strip()
    return re.sub(r"\b[A-Z][a-z]{2,}", lambda word: word[0].lower(), name)
