"""The commands that run a trained model, or a list of names."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from etils import epath

from nner_jax.cli.outputs import protect_inputs, write_report
from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, import_extra
from nner_jax.core.relabelling import SAME_LABELS, Relabelling
from nner_jax.corpora import read_source
from nner_jax.evaluation import systems
from nner_jax.evaluation.systems import Evaluation
from nner_jax.formats import Reading, format_of
from nner_jax.names.loading import load_names, load_vocabulary
from nner_jax.pipeline import Options
from nner_jax.pipeline.loading import NO_MODEL, load_pipeline, model_folders
from nner_jax.reports import terminal
from nner_jax.reports.output import write_output
from nner_jax.scoring.mistakes import Mistake, find_mistakes
from nner_jax.serving.served import Served
from nner_jax.storage.locating import locate
from nner_jax.system.progress import counted
from nner_jax.workflows.suggest import most_instructive

MOST_WORKERS = 3  # With more that tokenise, the one process that decodes would keep them waiting.


def predict(
    reading: Reading,
    model: Sequence[str] = (),
    names: str | None = None,
    input: list[str] | None = None,
    text: str | None = None,
    output: str = "-",
    to: str | None = None,
    threshold: float | None = None,
    overlap: str | None = None,
    parse: bool = False,
    group: bool = False,
    link: Sequence[str] = (),
    num_shards: int = 1,
    shard_index: int = 0,
    relabelling: Relabelling = SAME_LABELS,
) -> None:
    """Finds the entities in documents."""
    if (input is None) == (text is None):
        raise InputError("predict needs either --input=PATH or --text=STRING, and not both.")
    if not 0 <= shard_index < num_shards:
        raise InputError(
            f"--shard_index is {shard_index}, but must be below --num_shards={num_shards}."
        )
    paths = input or []
    protect_inputs(output, [*paths, *model, names, *link])
    to = format_of(output, to)
    reading = replace(reading, purpose="texts")
    documents = [Document(text, id="1")] if text is not None else read_source(paths, reading)
    shard = islice(documents, shard_index, None, num_shards)
    folders = _folders(model, names)
    options = Options(
        threshold=threshold,
        overlap=overlap,
        parse=parse,
        names=load_names(names, reading.encoding),
        relabelling=relabelling,
        group=group or to == "counts",
        vocabulary=load_vocabulary(link, reading.encoding),
    )
    workers = min((os.cpu_count() or 1) - 1, MOST_WORKERS)
    found = load_pipeline(folders).stream(shard, options, workers)
    write_output(counted(found, "documents"), output, to, reading.notes)
    # The input's own entities play no part, so only whole documents that went missing matter.
    reading.notes.warn(", ".join(paths), only_lost_documents=True)
    reading.notes.check_all_read()


def evaluate(
    input: list[str],
    reading: Reading,
    model: Sequence[str] = (),
    predictions: Sequence[str] = (),
    baseline: str | None = None,
    output: str | None = None,
    threshold: float | None = None,
    overlap: str | None = None,
    relabelling: Relabelling = SAME_LABELS,
    link: Sequence[str] = (),
    shared_only: bool = False,
) -> None:
    """Scores a model, or a file of predictions, against gold annotations."""
    if output is not None and not output.endswith((".json", ".jsonl", ".html")):
        raise InputError(f"--output is {output}, but must end in .json, .jsonl or .html.")
    if shared_only and (not predictions or baseline is not None):
        raise InputError("--shared_only needs --predictions, and takes no --baseline.")
    systems.check_one_system(bool(model), bool(predictions))
    protect_inputs(output, [*input, *predictions, *model, baseline, *link])
    vocabulary = load_vocabulary(link, reading.encoding)
    options = Options(threshold, overlap, relabelling=relabelling, vocabulary=vocabulary)
    gold = systems.read_gold(input, reading)
    if shared_only:  # An annotator's export may also hold what a model suggested.
        second_annotator = systems.read_gold(predictions, reading, "predictions")
        evaluation = systems.evaluate_shared(gold, second_annotator, options)
    else:
        system: systems.System
        if predictions:
            system = systems.read_predicted(predictions, reading, "predictions")
        else:
            system = load_pipeline(_folders(model, None))
        theirs = None if baseline is None else systems.read_baseline(baseline, reading)
        evaluation = systems.evaluate_system(gold, system, theirs, options)
    terminal.print_report(", ".join(input), evaluation.report)
    if output:
        facts = {"Predictions": predictions} if predictions else {"Model": model}
        shown = {name: ", ".join(values) for name, values in (facts | {"Data": input}).items()}
        write_report(output, evaluation, shown, _mistakes(evaluation, output))


def suggest(
    model: list[str],
    input: list[str],
    reading: Reading,
    count: int,
    output: str = "-",
    to: str | None = None,
    relabelling: Relabelling = SAME_LABELS,
) -> None:
    """Picks the documents that are most worth annotating next, and writes them with predictions."""
    protect_inputs(output, [*input, *model])
    to = format_of(output, to)
    reading = replace(reading, purpose="texts")
    pipeline = load_pipeline([locate(name) for name in model])
    options = Options(relabelling=relabelling, group=to == "counts")
    documents = counted(read_source(input, reading), "documents")
    picked = most_instructive(pipeline, documents, count, options)
    write_output(pipeline.stream(picked, options), output, to, reading.notes)
    reading.notes.warn(", ".join(input), only_lost_documents=True)
    reading.notes.check_all_read()


def serve(
    model: Sequence[str] = (),
    names: str | None = None,
    group: bool = False,
    link: Sequence[str] = (),
    host: str = "127.0.0.1",
    port: int = 9090,
    relabelling: Relabelling = SAME_LABELS,
) -> None:
    """Answers over HTTP: as JSON, as a page, and as Label Studio's ML backend."""
    server = import_extra("nner_jax.serving.server", "serve", "serve")

    def load() -> Served:
        options = Options(
            names=load_names(names),
            relabelling=relabelling,
            group=group,
            vocabulary=load_vocabulary(link),
        )
        return Served.of(_folders(model, names), options)

    server.serve(load, host, port)


def _folders(models: Sequence[str], names: str | None) -> list[epath.Path]:
    folders = model_folders(models)
    if not folders and names is None:
        raise InputError(f"--model={NO_MODEL} needs --names=FILE, the list to look for.")
    return folders


def _mistakes(evaluation: Evaluation, output: str) -> list[tuple[int, Mistake]]:
    """Each after the number of its document: in that order, or for a page the surest first."""
    if output.endswith(".json"):
        return []
    mistakes = [
        (index, mistake)
        for index, (gold, predicted) in enumerate(evaluation.pairs)
        for mistake in find_mistakes(gold, predicted)
    ]
    if output.endswith(".html"):
        mistakes.sort(key=lambda numbered: -_certainty(numbered[1]))
    return mistakes


def _certainty(mistake: Mistake) -> float:
    """An entity that was missed has no score, and comes last."""
    if not mistake.predicted:
        return 0
    return mistake.predicted.score or 1
