"""Finds slips in annotations, with models that never saw them and with each name's other uses."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from etils import epath

from nner_jax.config import Config
from nner_jax.config.versions import Command
from nner_jax.document import Document, Entity
from nner_jax.inference import Predictor
from nner_jax.inference.reach import REASONS, out_of_reach
from nner_jax.names import Names
from nner_jax.nesting import compatible, inner
from nner_jax.scoring import Prediction, Report, Scorer
from nner_jax.scoring.mistakes import Mistake, find_mistakes
from nner_jax.training.job import begun

log = logging.getLogger(__name__)

USUAL_FOLDS = 5
LEAST_PROBABILITY = 3e-4
# How often annotators make a slip, for each chance of it. Most spans are no entity, so that one of
# them is marked says more than that an entity is left out.
SLIPS = {"missed": 0.002, "spurious": 0.05, "wrong type": 0.02, "wrong boundary": 0.005}
Beliefs = dict[tuple[int, int, str], float]  # How likely each is to be an entity.


def audit(
    config: Config, folder: epath.Path, command: Command
) -> tuple[Report, list[tuple[Document, Document]], list[tuple[int, Mistake]]]:
    """The report, each document with its alternative, and their differences, the surest first."""
    config = replace(config, data=replace(config.data, folds=config.data.folds or USUAL_FOLDS))
    gold, by_models = list[Document](), list[Beliefs]()
    with begun(config, folder, command) as job:
        for model, held in job.fold_models(folder):
            gold += held
            by_models += _by_model(model.predictor, held)
    scorer, pairs, ranked = Scorer(), [], []
    for index, (document, beliefs) in enumerate(zip(gold, _by_other_uses(gold), strict=True)):
        beliefs |= {key: p for key, p in by_models[index].items() if p > beliefs.get(key, 0)}
        text, marked = document.text, {entity.key for entity in document.entities}
        likely = [Entity(*x, text[x[0] : x[1]], p) for x, p in beliefs.items() if p >= 0.5]
        merits = [(e.score or 0) + 1e-6 * (e.key in marked) for e in likely]
        other = replace(document, entities=compatible(likely, merits, model.overlap))
        pairs.append((document, other))
        scorer.add(document, Prediction(other))
        ranked += [(index, _weighed(x, beliefs)) for x in find_mistakes(document, other)]
    log.info("%d places are in doubt", len(ranked))
    return scorer.report(), pairs, sorted(ranked, key=lambda each: -(each[1].score or 0))


def _by_model(predictor: Predictor, documents: Sequence[Document]) -> Iterator[Beliefs]:
    """Of an entity that is too long for it, a model has nothing to say."""
    examples, labels = predictor.examples(documents), predictor.labels
    limit = predictor.network.head.max_span_length
    reasons = iter(out_of_reach(examples, documents, labels.names, limit).tolist())
    found = predictor.run(examples, LEAST_PROBABILITY).classes()
    for document, spans in zip(documents, found, strict=True):
        too_long = (next(reasons) >= REASONS.index("beyond_span_limit") for _ in document.entities)
        beliefs = Counter({e.key: 1 for e, x in zip(document.entities, too_long, strict=True) if x})
        for start, end, index, share, _ in spans:
            beliefs.update({(start, end, label): share for label in labels.classes[index]})
        yield dict(beliefs)


def _by_other_uses(documents: Sequence[Document]) -> Iterator[Beliefs]:
    """For each use of a marked name, how often it is so marked elsewhere.

    A use inside a longer entity counts only if it is marked, since many corpora mark none there.
    """
    name = attrgetter("text", "label")
    marks = Counter(name(e) for document in documents for e in document.entities)
    matched = Names(((*each, None) for each in marks), "the gold").matches(documents)
    uses = []
    for document, found in zip(documents, matched, strict=True):
        skipped = inner(found.entities, document.entities) | {e.key for e in document.entities}
        uses.append([*document.entities, *(e for e in found.entities if e.key not in skipped)])
    counts = Counter(name(e) for own in uses for e in own)
    for document, own in zip(documents, uses, strict=True):
        marked = {entity.key for entity in document.entities}
        yield {e.key: (marks[name(e)] - (e.key in marked)) / counts[name(e)] for e in own}


def _weighed(mistake: Mistake, beliefs: Beliefs) -> Mistake:
    """By Bayes' rule, between what is marked and its alternative. Either may be nothing."""
    sides = mistake.gold, mistake.predicted
    marked, other = (min(1, beliefs.get(x.key, 0)) if x else 0 for x in sides)
    right = marked if mistake.gold else 1 - other
    wrong = SLIPS[mistake.kind] * (other if mistake.predicted else 1 - marked)
    return mistake._replace(score=round(wrong / (wrong + max(right, LEAST_PROBABILITY)), 6))
