"""The commands that train. Each imports JAX only once its flags have been checked."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from nner_jax import api
from nner_jax.cli.outputs import protect_inputs, write_report
from nner_jax.config import resolve
from nner_jax.config.joining import Joining
from nner_jax.config.loading import command_of
from nner_jax.core.errors import InputError
from nner_jax.formats import Reading
from nner_jax.formats.reading import CHOICES
from nner_jax.pipeline.options import chosen_labels
from nner_jax.reports import terminal
from nner_jax.system.paths import as_path


def train(
    config: str,
    overrides: Mapping[str, Any],
    workdir: str | None = None,
    profile_steps: int = 0,
    joining: Joining = Joining(),
    labels: Sequence[str] = (),
) -> None:
    """Trains or resumes a model, and prints its scores."""
    if labels:
        overrides = _with_teachers_labels(overrides, labels)
    if not joining.has_other_hosts:  # Otherwise they would wait for this one in vain.
        resolve(config, overrides)
    workdir = workdir or api.default_workdir(config)
    from nner_jax.devices import hosts
    from nner_jax.devices.joining import joined

    with joined(joining):
        results = api.train(config, workdir, overrides, profile_steps=profile_steps)
        if not hosts.is_primary():
            return
        for split, report in results.items():
            if report:
                terminal.print_report(split, report)
        if preview := resolve(config, overrides).preview:
            for document in api.load(workdir).predict(preview.splitlines()):
                print(terminal.bracketed(document))


def pretrain(
    input: list[str],
    reading: Reading,
    workdir: str,
    overrides: Mapping[str, Any],
    config: str = "pretrain",
    joining: Joining = Joining(),
) -> None:
    """Learns from plain text; WORKDIR/model then serves as --config.init_from."""
    from nner_jax.devices.joining import joined

    with joined(joining):
        api.pretrain(input, workdir, {**_as_keys(reading), **overrides}, config=config)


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
    protect_inputs(output, input)
    overrides = {**_as_keys(reading), **overrides}
    settings = resolve(config, overrides, {"data.train": input, "data.dev": "", "data.test": ""})
    from nner_jax.workflows import audit as workflow

    found = workflow.audit(settings, as_path(workdir), command_of(config, overrides))
    write_report(output, found.evaluation, {"Audit of": ", ".join(input)}, found.ranked)


def preflight(config: str, overrides: Mapping[str, Any], topology: str) -> None:
    """Compiles a config for a TPU topology on this machine, and prints the memory per chip."""
    # Before JAX is imported: libtpu would otherwise ask the cloud's metadata server.
    os.environ.update(JAX_PLATFORMS="cpu", TPU_SKIP_MDS_QUERY="1")
    from nner_jax.workflows.preflight import check

    for line in check(resolve(config, overrides), topology):
        print(line, flush=True)


def _with_teachers_labels(overrides: Mapping[str, Any], labels: Sequence[str]) -> dict[str, Any]:
    teacher = overrides.get("teacher")
    if not isinstance(teacher, str):
        raise InputError(
            "in training, --labels is for one teacher that takes them: --config.teacher=any."
        )
    return {
        **overrides,
        "teacher": {"path": teacher, "labels": chosen_labels(",".join(labels)).labels},
    }


def _as_keys(reading: Reading) -> dict[str, str]:
    """The flags that say how to read, as the config's keys."""
    return {f"data.{key}": getattr(reading, key) for key in CHOICES if getattr(reading, key)}
