"""Rules about the repository itself."""

import ast
import dataclasses
import re

import pytest

from nner_jax import InputError
from nner_jax.config import flatten, resolve
from tests.helpers import ROOT

LAYERS = [
    {
        "errors",
        "document",
        "nesting",
        "hub",
        "marking",
        "abbreviations",
        "overlaps",
        "notes",
        "files",
        "progress",
        "allocator",
        "compilation_cache",
        "extras",
        "config",
    },
    {"model_folder"},
    {"text", "formats", "corpora", "scoring", "reports"},
    {"batching", "devices"},
    {"names"},
    {"layers"},
    {"pretrained"},
    {"encoders"},
    {"heads"},
    {"network"},
    {"inference"},
    {"finder"},
    {"training", "serving"},
    {
        "plugins",
        "spacy_pipe",
        "evaluation",
        "api",
        "commands",
        "flags",
        "main",
        "__init__",
    },
]
CONFIGS = sorted(path.stem for path in (ROOT / "configs").glob("*.py"))


def test_a_layer_imports_only_what_stands_before_it():
    level = {name: index for index, names in enumerate(LAYERS) for name in names}
    for path in (ROOT / "nner_jax").rglob("*.py"):
        own = path.relative_to(ROOT / "nner_jax").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("nner_jax"):
                for name in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
                    assert level[name] <= level[own], f"{path} imports {name}"
                    assert (own, name) != ("heads", "encoders"), path


def test_every_config_is_valid_and_every_key_is_documented():
    manual = (ROOT / "docs/configuration.md").read_text("utf-8")
    for name in CONFIGS:
        assert f"`{name}`" in manual
        for key in flatten(dataclasses.asdict(resolve(name, {}))):
            assert f"`{key}`" in manual


def test_an_override_can_swap_the_head():
    config = resolve("demo", {"head.kind": "bensc", "head.prune_gaps": "False", "seed": "3"})
    assert (config.head.kind, config.head.prune_gaps, config.seed) == ("bensc", False, 3)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("config.train.epoch = 3", "unknown key train.epoch"),
        ("config.train.epochs = 'x'", r"mine\.py:4: TypeError"),
        ("config.train.warmup = 2.0", "between 0 and 0.9999"),
    ],
)
def test_a_wrong_config_file(tmp_path, body, message):
    head = "from nner_jax.config import defaults\ndef get_config():\n    config = defaults()\n"
    (tmp_path / "mine.py").write_text(f"{head}    {body}\n    return config\n")
    with pytest.raises(InputError, match=message):
        resolve(tmp_path / "mine.py", {})


def test_the_pinned_versions_name_no_host():
    assert not re.search(r"://|--index|/tmp", (ROOT / "constraints.txt").read_text())
