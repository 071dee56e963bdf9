"""Scores the mean of several GENIA models' probabilities, which is what they teach together.

python -m benchmarks.mean MODEL MODEL ...
"""

import dataclasses
import sys
from collections import defaultdict
from collections.abc import Sequence

import nner_jax
from nner_jax import Document, Entity
from nner_jax.nesting import compatible
from nner_jax.process import keep_freed_memory
from nner_jax.scoring import LOWEST_THRESHOLD, choose_threshold, score_predictions
from nner_jax.training.teachers import LEAST_PROBABILITY


def mean(answers: Sequence[Document], threshold: float) -> Document:
    """Of the models' answers for one text."""
    scores: defaultdict[tuple[int, int, str], float] = defaultdict(float)
    for entity in (entity for answer in answers for entity in answer.entities):
        scores[entity.key] += (entity.score or 0) / len(answers)
    kept, text = {key: x for key, x in scores.items() if x > threshold}, answers[0].text
    entities = [Entity(*key, text[key[0] : key[1]], score) for key, score in kept.items()]
    nested = compatible(entities, list(kept.values()), "nested")
    return dataclasses.replace(answers[0], entities=nested)


def main() -> None:
    keep_freed_memory()
    models, threshold = [nner_jax.load(name) for name in sys.argv[1:]], 0.0
    for split in ("dev", "test"):
        gold = nner_jax.read(f"genia_abstracts:{split}")
        found = (x.predict(gold, threshold=LEAST_PROBABILITY, overlap="any") for x in models)
        answers = list(zip(*found, strict=True))
        if split == "dev":
            weakest = (mean(each, LOWEST_THRESHOLD) for each in answers)
            threshold = choose_threshold(zip(gold, weakest, strict=True))
        report, _ = score_predictions(gold, [mean(each, threshold) for each in answers])
        scores = [report[key] for key in ("precision", "recall", "f1")]
        scores.append(report["by_nesting"]["nested"]["f1"])
        print(split, threshold, *(f"{100 * x:.2f}" for x in scores), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
