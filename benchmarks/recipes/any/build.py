"""Builds the model `any`. It resumes.

python -m benchmarks.recipes.any.build --output=DIR [--runs=runs] [--wordnet=/usr/share/wordnet]
"""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from absl import flags

import nner_jax
from benchmarks.recipes.any import corpora
from benchmarks.recipes.any.marking import Marked, Marker
from benchmarks.recipes.any.sentences import most_instructive, with_listed_names, without_quotes
from benchmarks.recipes.any.taxonomy import Taxonomy
from benchmarks.recipes.any.wordnet import WordNet
from benchmarks.recipes.building import run
from benchmarks.recipes.editing import recased
from benchmarks.recipes.english import text as english_text
from nner_jax.core.document import Document, Entity, labels_in
from nner_jax.corpora import read_source
from nner_jax.formats.reading import Reading

WORDNET = flags.DEFINE_string("wordnet", "/usr/share/wordnet", "WordNet 3.0's database files")
SIZE = flags.DEFINE_float("size", 0.8, "the share of WORDS to train on")
WORDS = {
    "wikipedia": 1_700_000,
    "fewnerd": 500_000,
    "multiconer": 170_000,
    "wikileads": 400_000,
    "bionlp": 30_000,
}
REQUESTS = 250  # Of each service.
COPIES = 4  # Of each listed name.
LOWER_CASE = 0.12
RAREST_LABEL = 3
LARGE_TABLE = 60_000
THRESHOLD = 0.1  # The best for flat output on CrossNER's dev sets.


def with_english(name: str, texts: Sequence[str], runs: Path) -> list[Document]:
    """The texts with the entities of `english`, which are kept for the next time."""
    path = runs / f"{name}.english.jsonl"
    known = {found.text: found for found in read_source(path, Reading())} if path.exists() else {}
    if missing := [text for text in texts if text not in known]:
        found = nner_jax.load("english").stream(missing, threshold=0.3)
        known |= {document.text: document for document in found}
        nner_jax.write(known.values(), path)
    return [known[text] for text in texts]


def leads(taxonomy: Taxonomy) -> Iterator[Marked]:
    """Wikipedia's first sentences, whose subjects have a noun that we can place."""
    for document in english_text.corpus("wikileads/train"):
        for subject in document.entities[:1]:
            if kind := taxonomy.kind_of_noun(subject.label):
                yield Marked(document.text, {subject.span: kind})


def marked_sources(taxonomy: Taxonomy, runs: Path) -> dict[str, list[Marked]]:
    marker = Marker(taxonomy)
    gold = dict(corpora.typed_corpora())
    all_leads = list(leads(taxonomy))
    for text, marks in all_leads:
        for span, kind in marks.items():
            marker.learn(text[slice(*span)], kind)
    gold["wikileads"] = most_instructive(all_leads, 2 * WORDS["wikileads"], random.Random(0))
    gold["wikipedia"] = [Marked(text, {}) for text in english_text.wikipedia_sentences()]
    found = {name: with_english(name, [text for text, _ in gold[name]], runs) for name in gold}
    for documents in found.values():
        for document in documents:
            marker.learn_from(document)
    return {
        name: [
            marker.marked(document, marks)
            for document, (_, marks) in zip(found[name], gold[name], strict=True)
        ]
        for name in gold
    }


def training_sentences(taxonomy: Taxonomy, runs: Path) -> list[Marked]:
    draw = random.Random(0)
    sentences = []
    for name, marked in marked_sources(taxonomy, runs).items():
        usable = [sentence for sentence in marked if not is_held_out(sentence, taxonomy)]
        sentences += most_instructive(usable, int(SIZE.value * WORDS[name]), draw)
    copies = max(2, round(SIZE.value * COPIES))
    made_up = with_listed_names(sentences, taxonomy, copies, draw)
    sentences += [sentence for sentence in made_up if not is_held_out(sentence, taxonomy)]
    return [without_quotes(sentence) if draw.random() < 0.7 else sentence for sentence in sentences]


def is_held_out(sentence: Marked, taxonomy: Taxonomy) -> bool:
    labels = (label for kind in sentence.marks.values() for label in taxonomy.labels(kind))
    return any(taxonomy.meant_by.get(label) in corpora.HELD_OUT_TYPES for label in labels)


def as_documents(sentences: Sequence[Marked], taxonomy: Taxonomy) -> list[Document]:
    """An entity for each label of each thing. Some sentences are in lower case."""
    draw = random.Random(0)
    kinds = Counter(kind for sentence in sentences for kind in sentence.marks.values())
    counts: Counter[str] = Counter()
    for kind, count in kinds.items():
        counts.update(dict.fromkeys(taxonomy.labels(kind), count))
    documents = []
    for text, marks in sentences:
        if draw.random() < LOWER_CASE and text.isascii():
            text = text.lower()
        entities = [
            Entity(start, end, label, text[start:end])
            for (start, end), kind in marks.items()
            for label in taxonomy.labels(kind)
            if counts[label] >= RAREST_LABEL
        ]
        documents.append(Document(text, tuple(entities), sentences=((0, len(text)),)))
    return documents


def request_entries() -> Iterator[dict[str, object]]:
    """A slot counts only within its service."""
    draw = random.Random(0)
    for service, documents in corpora.requests().items():
        if service != corpora.HELD_OUT_SERVICE:
            count = REQUESTS * (1 if "_" in service else 4)  # SNIPS has few services.
            chosen = draw.sample(documents, min(len(documents), int(SIZE.value * count)))
            chosen = [recased(text, str.lower) if draw.random() < 0.5 else text for text in chosen]
            yield {"path": chosen, "labels": sorted(labels_in(documents) & labels_in(chosen))}


def build(runs: Path) -> Path:
    taxonomy = Taxonomy(WordNet(Path(WORDNET.value)))
    documents = as_documents(training_sentences(taxonomy, runs), taxonomy)
    dev = [text for field in corpora.FIELDS for text in corpora.crossner(field, "dev")[:60]]
    workdir = runs / f"any-{SIZE.value:g}"
    sources = {"data.train": [*documents, *request_entries()], "data.dev": dev, "public_data": True}
    # The last model is kept: from step to step, dev moves by more than it tells.
    nner_jax.train("labels_by_name", workdir, sources | {"train.eval_every": 1_000_000})
    return workdir


if __name__ == "__main__":
    run(build, large_table=LARGE_TABLE, threshold=THRESHOLD)
