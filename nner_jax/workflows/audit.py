"""The command `audit`: it finds slips in annotations.

Its evidence is models that never saw them, and each name's other uses.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from etils import epath

from nner_jax.config import Config
from nner_jax.config.loading import Command
from nner_jax.core.document import Document, Entity, Key
from nner_jax.core.nesting import inner
from nner_jax.core.overlaps import compatible
from nner_jax.evaluation.systems import Evaluation
from nner_jax.formats.lists.listed import ListedName
from nner_jax.inference import Predictor
from nner_jax.inference.reach import REASONS, out_of_reach
from nner_jax.names.matching import Names
from nner_jax.scoring import Scorer
from nner_jax.scoring.mistakes import Mistake, find_mistakes
from nner_jax.workflows.job import begun

log = logging.getLogger(__name__)

USUAL_FOLDS = 5
LEAST_PROBABILITY = 3e-4
# How often annotators make a slip, for each chance of it. Most spans are no entity, so that one of
# them is marked says more than that an entity is left out.
SLIPS = {"missed": 0.002, "spurious": 0.05, "wrong type": 0.02, "wrong boundary": 0.005}
Beliefs = dict[Key, float]  # How likely each is to be an entity.


class Audit(NamedTuple):
    evaluation: Evaluation  # Of each document's likeliest alternative, against its annotations.
    ranked: list[tuple[int, Mistake]]  # Their differences by document, the surest first.


def audit(config: Config, folder: epath.Path, command: Command) -> Audit:
    config = replace(config, data=replace(config.data, folds=config.data.folds or USUAL_FOLDS))
    gold: list[Document] = []
    by_models: list[Beliefs] = []
    with begun(config, folder, command) as job:
        for predictor, held_out in job.fold_models():
            gold += held_out
            by_models += _by_model(predictor, held_out)
    scorer = Scorer()
    pairs = []
    ranked = []
    for index, (document, beliefs) in enumerate(zip(gold, _by_other_uses(gold), strict=True)):
        for key, probability in by_models[index].items():
            beliefs[key] = max(probability, beliefs.get(key, 0))
        alternative = _likeliest(document, beliefs, predictor.overlap)
        pairs.append((document, alternative))
        scorer.add(document, alternative)
        for mistake in find_mistakes(document, alternative):
            ranked.append((index, _weighed(mistake, beliefs)))
    log.info("%d places are in doubt", len(ranked))
    ranked.sort(key=lambda numbered: -(numbered[1].score or 0))
    return Audit(Evaluation(scorer.report(), pairs), ranked)


def _likeliest(document: Document, beliefs: Beliefs, overlap: str) -> Document:
    """The document with the entities that are likelier than not. Of equals, the marked one wins."""
    marked = {entity.key for entity in document.entities}
    likely = []
    merits = []
    for (start, end, label), probability in beliefs.items():
        if probability >= 0.5:
            likely.append(Entity(start, end, label, document.text[start:end], probability))
            merits.append(probability + 1e-6 if (start, end, label) in marked else probability)
    return replace(document, entities=tuple(compatible(likely, merits, overlap)))


def _by_model(predictor: Predictor, documents: Sequence[Document]) -> Iterator[Beliefs]:
    examples = predictor.examples(documents)
    limit = predictor.network.head.max_span_length
    reasons = iter(out_of_reach(examples, documents, predictor.labels.names, limit).tolist())
    found = predictor.run(examples, LEAST_PROBABILITY).by_class()
    for document, spans in zip(documents, found, strict=True):
        beliefs: Beliefs = defaultdict(float)
        for entity in document.entities:
            # Of an entity that is too long for it, a model has nothing to say.
            if next(reasons) >= REASONS.index("beyond_span_limit"):
                beliefs[entity.key] = 1
        for span in spans:
            for label in predictor.labels.classes[span.column]:
                beliefs[span.start, span.end, label] += span.score
        yield dict(beliefs)


def _by_other_uses(documents: Sequence[Document]) -> Iterator[Beliefs]:
    """For each use of a marked name, how often it is so marked elsewhere."""
    name_of = attrgetter("text", "label")
    marks = Counter(name_of(entity) for document in documents for entity in document.entities)
    names = Names((ListedName(text, label) for text, label in marks), "the gold")
    uses = list(map(_uses, documents, names.matches(documents)))
    use_counts = Counter(name_of(entity) for in_document in uses for entity in in_document)
    for document, in_document in zip(documents, uses, strict=True):
        marked = {entity.key for entity in document.entities}
        beliefs = {}
        for entity in in_document:
            elsewhere = marks[name_of(entity)] - (1 if entity.key in marked else 0)
            beliefs[entity.key] = elsewhere / use_counts[name_of(entity)]
        yield beliefs


def _uses(document: Document, matches: Sequence[Entity]) -> list[Entity]:
    """A use inside a longer entity counts only if it is marked, since many corpora mark none."""
    skipped = inner(matches, document.entities) | {entity.key for entity in document.entities}
    return [*document.entities, *(match for match in matches if match.key not in skipped)]


def _weighed(mistake: Mistake, beliefs: Beliefs) -> Mistake:
    """With the probability that the annotation is wrong.

    That is by Bayes' rule, between what is marked and its alternative. Either may be nothing.
    """
    marked = min(1, beliefs.get(mistake.gold.key, 0)) if mistake.gold else 0
    other = min(1, beliefs.get(mistake.predicted.key, 0)) if mistake.predicted else 0
    right = marked if mistake.gold else 1 - other
    wrong = SLIPS[mistake.kind] * (other if mistake.predicted else 1 - marked)
    return mistake._replace(score=round(wrong / (wrong + max(right, LEAST_PROBABILITY)), 6))
