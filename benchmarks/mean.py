"""Scores the mean of several GENIA models' probabilities, which is what they teach together.

python -m benchmarks.mean MODEL MODEL ...
"""

import sys
from collections import Counter
from collections.abc import Sequence

import nner_jax
from benchmarks.running import percent, set_up_process, table_row
from nner_jax.core.document import Document, Key
from nner_jax.evaluation.thresholds import curve_of, score_at
from nner_jax.pipeline import Pipeline
from nner_jax.pipeline.loading import load_pipeline
from nner_jax.pipeline.recognisers import Candidate, Recognised
from nner_jax.sources.teachers import mean_probabilities
from nner_jax.storage.locating import locate


def recognise_together(teachers: Sequence[Pipeline], gold: Sequence[Document]) -> list[Recognised]:
    """The teachers' soft labels as candidates, which the stages treat as the first model's."""
    network = teachers[0].networks[0]
    recognised = []
    for document, soft_labels in zip(gold, mean_probabilities(teachers, gold), strict=True):
        scores: Counter[Key] = Counter()
        for start, end, labels, probability in soft_labels:
            scores.update({(start, end, label): probability for label in labels})
        candidates = [
            Candidate(start, end, label, document.text[start:end], score, network=network)
            for (start, end, label), score in scores.items()
        ]
        recognised.append(Recognised(document, candidates))
    return recognised


def main() -> None:
    set_up_process()
    teachers = [load_pipeline([locate(name)]) for name in sys.argv[1:]]
    dev = recognise_together(teachers, nner_jax.read("genia_abstracts:dev"))
    test = recognise_together(teachers, nner_jax.read("genia_abstracts:test"))
    threshold = curve_of(dev).best_threshold()
    for split, recognised in {"dev": dev, "test": test}.items():
        report = score_at(recognised, threshold)
        scores = [report[key] for key in ("precision", "recall", "f1")]
        scores.append(report["by_nesting"]["nested"]["f1"])
        print(table_row(split, threshold, *(percent(share, 2) for share in scores)))


if __name__ == "__main__":
    main()
