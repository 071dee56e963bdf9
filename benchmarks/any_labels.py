"""Measures learning from sources that mark little, on BC5CDR. The same command resumes.

python -m benchmarks.any_labels [PART ...] [--workdir=runs/tables]

The parts are halves and names. They need bc5cdr/ in NNER_DATA_DIR.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from absl import app

import nner_jax
from benchmarks.accuracy import WORKDIR
from benchmarks.few_examples import CORPUS, TEST
from nner_jax.config.validation import Decoding
from nner_jax.finder import NO_MODEL, Finder
from nner_jax.marking import COMPLETE
from nner_jax.process import keep_freed_memory

START = {"init_from": "genia", "data.test": TEST, "encoder.precision": "bfloat16"}


def test_f1(name: str, overrides: dict) -> str:
    report = nner_jax.train("custom", Path(WORKDIR.value, name), START | overrides)["test"]
    return f"{name}: test F1 {report['f1']:.2%}, at the threshold {report['threshold']}"


def halves() -> Iterator[str]:
    train = nner_jax.read(CORPUS / "train.tsv.gz")
    first, second = train[: len(train) // 2], train[len(train) // 2 :]
    same = {"data.dev": nner_jax.read(CORPUS / "devel.tsv.gz")[:1000]}
    same |= {"train.max_steps": 700, "train.eval_every": 700}
    apart = [{"path": first, "labels": ["Chemical"]}, {"path": second, "labels": ["Disease"]}]
    yield test_f1("one-half", same | {"data.train": first})
    yield test_f1("two-halves", same | {"data.train": apart})
    compared = (Path(WORKDIR.value, name) for name in ("two-halves", "one-half"))
    paired = nner_jax.evaluate(TEST, next(compared), baseline=next(compared))["baseline"]
    yield f"difference {paired['difference']:.2%}, p = {paired['p_value']:.2g}"


def names() -> Iterator[str]:
    listed, gold = CORPUS / "dictionary.tsv", nner_jax.read(TEST)
    matched = Finder([NO_MODEL], str(listed), COMPLETE).stream(gold, Decoding(overlap="flat"))
    yield f"the list alone: test F1 {nner_jax.evaluate(gold, predictions=list(matched))['f1']:.2%}"
    yield test_f1("names", {"data.names": listed, "data.unlabelled": CORPUS / "train.tsv.gz"})
    both = nner_jax.load(Path(WORKDIR.value, "names")).predict(gold, names=listed)
    yield f"with --names: test F1 {nner_jax.evaluate(gold, predictions=both)['f1']:.2%}"


def main(argv: Sequence[str]) -> None:
    keep_freed_memory()
    parts = {part.__name__: part for part in (halves, names)}
    for name in argv[1:] or parts:
        for line in parts[name]():
            print(line, flush=True)


if __name__ == "__main__":
    app.run(main)
