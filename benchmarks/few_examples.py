"""Measures learning from few sentences of BC5CDR, and draws the curve. The same command resumes.

python -m benchmarks.few_examples [PART ...] [--picture=docs/learning_curve.svg]

The parts are curve, privacy and languages. They need bc5cdr/ and uner/ in NNER_DATA_DIR.
"""

import random
import statistics
from collections.abc import Iterator, Mapping
from pathlib import Path

from absl import flags

import nner_jax
from benchmarks.accuracy import Outcome, train
from benchmarks.running import WORKDIR, data, run_parts
from benchmarks.tables import Row
from nner_jax.core.notes import Notes
from nner_jax.formats import write_documents

PICTURE = flags.DEFINE_string("picture", "docs/learning_curve.svg", "where to draw the curve")
CORPUS = data("bc5cdr")
TEST = CORPUS / "test.tsv.gz"
STARTS = {
    "scratch": {"init_from": ""},
    "genia": {"init_from": "genia"},
    "public": {"init_from": "", "public_data": True},
}
DRAWS = {50: 3, 200: 3, 1000: 1}  # By the number of sentences.


def run(
    name: str, source: Path, seed: int, overrides: Mapping[str, object]
) -> tuple[Outcome, Path]:
    workdir = Path(WORKDIR.value, f"{name}-{seed}")
    row = Row(name, "custom", {"data.train": source, "data.test": TEST, **overrides})
    return train(row, seed, workdir), workdir


def drawn(path: Path, name: str, size: int, seed: int) -> Path:
    """A file with a random sample of a corpus."""
    source = Path(WORKDIR.value, f"{name}-{size}-{seed}.jsonl")
    if not source.exists():
        sample = random.Random(seed).sample(nner_jax.read(path), size)
        write_documents(sample, str(source), "jsonl", Notes())
    return source


def run_draw(start: str, size: int, seed: int) -> tuple[Outcome, Path]:
    source = drawn(CORPUS / "train.tsv.gz", "bc5cdr", size, seed)
    return run(f"{start}_{size}", source, seed, STARTS[start])


def privacy() -> Iterator[str]:
    """What it costs to list no rare word. A start's vocabulary is the same either way."""
    for size in (200, 1000):
        for seed in range(DRAWS[size]):
            _, private = run_draw("scratch", size, seed)
            _, public = run_draw("public", size, seed)
            report = nner_jax.evaluate(TEST, private, baseline=public)
            other = report["baseline"]
            low, high = other["difference_interval"]
            scores = f"{report['f1']:.2%} against {other['f1']:.2%}"
            yield f"{size} sentences: {scores} ({low:+.2%} to {high:+.2%})"


def languages() -> Iterator[str]:
    """Whether an English start helps another language, on its dev set."""
    for corpus in ("da_ddt", "pt_bosque"):
        for start in ("", "english"):
            scores = []
            for seed in range(3):
                source = drawn(data(f"uner/{corpus}-train.jsonl.gz"), corpus, 300, seed)
                overrides = {"init_from": start, "data.test": data(f"uner/{corpus}-dev.jsonl.gz")}
                outcome, _ = run(f"{corpus}_{start or 'scratch'}", source, seed, overrides)
                scores.append(outcome["test"]["f1"])
            yield f"{corpus} from {start or 'scratch'}: {statistics.mean(scores):.2%} of {scores}"


def curve() -> Iterator[str]:
    from matplotlib import figure, rc_context

    axes = figure.Figure((5.5, 3.4), layout="constrained").subplots()
    for start, label in {"genia": "init_from=genia", "scratch": "from scratch"}.items():
        scores = {
            size: [100 * run_draw(start, size, seed)[0]["test"]["f1"] for seed in range(count)]
            for size, count in DRAWS.items()
        }
        means = list(map(statistics.mean, scores.values()))
        (line,) = axes.plot(list(scores), means, marker="o", label=label)
        for size, mean in zip(scores, means, strict=True):
            lowest = min(scores[size])
            highest = max(scores[size])
            axes.vlines(size, lowest, highest, line.get_color())
            yield f"{label}, {size} sentences: {mean:.1f} ({lowest:.1f} to {highest:.1f})"
    axes.set(xscale="log", xlabel="annotated sentences", ylabel="BC5CDR test F1")
    axes.set_xticks(list(DRAWS), map(str, DRAWS))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        axes.figure.savefig(PICTURE.value, metadata={"Date": None})


if __name__ == "__main__":
    run_parts(curve, privacy, languages)
