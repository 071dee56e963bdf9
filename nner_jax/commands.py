"""The commands. A parameter is a flag of the same name, and one without a default is required."""

import dataclasses
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from nner_jax import api, evaluation
from nner_jax.config.loading import command_of, resolve
from nner_jax.config.validation import Decoding
from nner_jax.corpora import read_source
from nner_jax.document import Document
from nner_jax.errors import InputError, import_extra
from nner_jax.files import as_path
from nner_jax.finder import Finder
from nner_jax.formats import Reading, format_of, open_output, write_documents
from nner_jax.formats.inputs import find_files
from nner_jax.formats.jsonl import to_line
from nner_jax.formats.reading import CHOICES
from nner_jax.marking import COMPLETE, Marking
from nner_jax.model_folder import BUNDLED_MODELS
from nner_jax.notes import Notes
from nner_jax.progress import counted
from nner_jax.reports import inspection, pages, terminal
from nner_jax.scoring import Report
from nner_jax.scoring.mistakes import find_mistakes, mistake_record

MOST_WORKERS = 3  # With more that tokenise, the one process that decodes would keep them waiting.


def train(
    config: str,
    overrides: Mapping[str, Any],
    workdir: str | None = None,
    profile_steps: int = 0,
    joining: Sequence[Any] = (),
) -> None:
    """Trains or resumes a model, and prints its scores."""
    preview = resolve(config, overrides).preview
    workdir = workdir or api.default_workdir(config)
    from nner_jax.training import hosts

    with hosts.joined(*joining):
        results = api.train(config, workdir, overrides, profile_steps=profile_steps)
        if hosts.is_primary():
            for split, report in results.items():
                if report:
                    terminal.print_report(split, report)
            for document in api.load(workdir).predict(preview.splitlines()) if preview else ():
                print(terminal.bracketed(document))


def pretrain(
    input: list[str],
    reading: Reading,
    workdir: str,
    overrides: Mapping[str, Any],
    config: str = "pretrain",
    joining: Sequence[Any] = (),
) -> None:
    """Learns from plain text; WORKDIR/model then serves as --config.init_from."""
    from nner_jax.training import hosts

    with hosts.joined(*joining):
        api.pretrain(input, workdir, {**_as_keys(reading), **overrides}, config=config)


def evaluate(
    input: list[str],
    reading: Reading,
    model: list[str] | None = None,
    predictions: list[str] | None = None,
    baseline: str | None = None,
    output: str | None = None,
    threshold: float | None = None,
    overlap: str | None = None,
    marking: Marking = COMPLETE,
    shared_only: bool = False,
) -> None:
    """Scores a model, or a file of predictions, against gold annotations."""
    if output is not None and not output.endswith((".json", ".jsonl", ".html")):
        raise InputError(f"--output is {output}, but must end in .json, .jsonl or .html.")
    _protect(output, *input, *predictions or (), *model or (), baseline)
    report, pairs, matrices = evaluation.evaluate(
        input,
        model,
        predictions,
        baseline,
        Decoding(threshold, overlap),
        reading,
        marking,
        shared_only,
    )
    terminal.print_report(", ".join(input), report)
    if not output:
        return
    found: Any = ((index, x) for index, pair in enumerate(pairs) for x in find_mistakes(*pair))
    if output.endswith(".html"):  # An entity that was missed has no score, and comes last.
        found = sorted(found, key=lambda x: -(x[1].predicted.score or 1) if x[1].predicted else 0)
    system = {"Predictions": predictions} if predictions else {"Model": model or ["genia"]}
    facts = {name: ", ".join(x) for name, x in (system | {"Data": input}).items()}
    _write_report(output, report, pairs, matrices, facts, found)


def audit(
    input: list[str],
    reading: Reading,
    overrides: Mapping[str, Any],
    output: str = "-",
    config: str = "custom",
    workdir: str = "runs/audit",
) -> None:
    """Lists the annotations that are likeliest to be wrong, by cross-validation."""
    if output != "-" and not output.endswith((".jsonl", ".html")):
        raise InputError(f"--output is {output}, but must end in .jsonl or .html.")
    _protect(output, *input)
    from nner_jax.training.auditing import audit

    overrides = {**_as_keys(reading), **overrides}
    settings = resolve(config, overrides, {"data.train": input, "data.dev": "", "data.test": ""})
    report, pairs, ranked = audit(settings, as_path(workdir), command_of(config, overrides))
    _write_report(output, report, pairs, {}, {"Audit of": ", ".join(input)}, ranked)


def suggest(
    model: list[str],
    input: list[str],
    reading: Reading,
    count: int,
    output: str = "-",
    to: str | None = None,
) -> None:
    """Picks the documents that are most worth annotating next, and writes them with predictions."""
    _protect(output, *input, *model)
    to, reading = format_of(output, to), dataclasses.replace(reading, purpose="texts")
    from nner_jax.inference import Model
    from nner_jax.inference.suggestions import most_instructive

    loaded, documents = Model.load(*model), counted(read_source(input, reading), "documents")
    _write(loaded.predict(most_instructive(loaded, documents, count)), output, to, reading.notes)
    reading.notes.warn(", ".join(input), only_lost_documents=True)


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
    num_shards: int = 1,
    shard_index: int = 0,
    marking: Marking = COMPLETE,
) -> None:
    """Finds the entities in documents."""
    if (input is None) == (text is None):
        raise InputError("predict needs either --input=PATH or --text=STRING, and not both.")
    if not 0 <= shard_index < num_shards:
        raise InputError(
            f"--shard_index is {shard_index}, but must be below --num_shards={num_shards}."
        )
    _protect(output, *input or (), *model, names)
    to, reading = format_of(output, to), dataclasses.replace(reading, purpose="texts")
    documents = [Document(text or "", id="1")] if input is None else read_source(input, reading)
    own = islice(documents, shard_index, None, num_shards)
    finder, cores = Finder(model, names, marking, reading.encoding), os.cpu_count() or 1
    stream = finder.stream(own, Decoding(threshold, overlap, parse), min(cores - 1, MOST_WORKERS))
    _write(counted(stream, "documents"), output, to, reading.notes)
    # The input's own entities play no part, so only whole documents that went missing matter.
    reading.notes.warn(", ".join(input or ()), only_lost_documents=True)


def convert(
    input: list[str], reading: Reading, marking: Marking, output: str = "-", to: str | None = None
) -> None:
    """Writes documents in another format."""
    _protect(output, *input)
    to = format_of(output, to)
    _write(_relabelled(read_source(input, reading), marking), output, to, reading.notes)
    reading.notes.warn(", ".join(input))


def inspect(input: list[str], reading: Reading) -> None:
    """Shows what a corpus holds, and what reading it dropped or repaired."""
    reading = dataclasses.replace(reading, notes=Notes(limit=None))
    for line in inspection.describe(read_source(input, reading), reading):
        print(terminal.inert(line))


def serve(
    model: Sequence[str] = (), names: str | None = None, host: str = "127.0.0.1", port: int = 9090
) -> None:
    """Answers over HTTP: as JSON, as a page, and as Label Studio's ML backend."""
    server = import_extra("nner_jax.serving.server", "serve", "serve")
    server.serve(lambda: Finder(model, names, COMPLETE), host, port)


def preflight(config: str, overrides: Mapping[str, Any], topology: str) -> None:
    """Compiles a config for a TPU topology on this machine, and prints the memory per chip."""
    # Before JAX is imported: libtpu would otherwise ask the cloud's metadata server.
    os.environ.update(JAX_PLATFORMS="cpu", TPU_SKIP_MDS_QUERY="1")
    from nner_jax.training.preflight import check

    for line in check(resolve(config, overrides), topology):
        print(line, flush=True)


def _as_keys(reading: Reading) -> dict[str, Any]:
    return {f"data.{key}": getattr(reading, key) for key in CHOICES if getattr(reading, key)}


def _write_report(
    output: str, report: Report, pairs: Any, matrices: Any, facts: Any, mistakes: Any
) -> None:
    with open_output(output) as stream:
        if output.endswith(".html"):
            stream.writelines(pages.evaluation_page(report, pairs, matrices, facts, mistakes))
        elif output.endswith(".json"):
            stream.write(json.dumps(report, indent=2, ensure_ascii=False) + "\n")
        else:
            stream.writelines(to_line(mistake_record(pairs[at][0], x)) for at, x in mistakes)


def _relabelled(documents: Iterable[Document], marking: Marking) -> Iterator[Document]:
    """Only the end shows that a label is unknown. An output file then never appears."""
    known: set[str] = set()
    for document in documents:
        known.update(entity.label for entity in document.entities)
        yield marking.relabelled(document)
    marking.check(known, "--")


def _write(documents: Iterable[Document], output: str, to: str, notes: Notes) -> None:
    if to == "html":
        with open_output(output) as stream:
            stream.writelines(pages.predictions_page(documents))
    else:
        write_documents(documents, output, to, notes)


def _protect(output: str | None, *inputs: str | None) -> None:
    """Refuses an output that is one of the files being read, by whatever name."""
    if not output or not os.path.isfile(target := Path(output).expanduser()):
        return
    for source in filter(None, (*inputs, os.fspath(BUNDLED_MODELS))):
        for stat in _file_stats(source):
            if os.path.samestat(stat, target.stat()):
                raise InputError(f"{output}: --output would replace an input. Choose another name.")


def _file_stats(source: str) -> Iterator[os.stat_result]:
    if source == "-":
        yield os.fstat(0)
    elif os.path.exists(path := os.path.expanduser(source)):
        names = [path, *(file.name for file in find_files(path))]
        yield from (os.stat(name) for name in names if os.path.exists(name))


TRAINING = (train, pretrain, audit)
COMPILING = (*TRAINING, evaluate, predict, suggest, serve)
COMMANDS = {command.__name__: command for command in (*COMPILING, convert, inspect, preflight)}
