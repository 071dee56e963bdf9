"""Rules about the repository itself."""

import ast
import dataclasses
import re
import shlex

import pytest

from nner_jax import InputError, flags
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
        "notes",
        "read_ahead",
        "files",
        "progress",
        "process",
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


PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("nner_jax/models/*/README.md")]


def test_every_link_of_the_manual_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else [""]
            names = [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in titles]
            assert anchor in names, f"{page.name}: {path}#{anchor}"


def test_every_command_of_the_manual_has_known_flags_and_a_valid_config():
    text = "\n".join(page.read_text("utf-8") for page in PAGES).replace("\\\n", "")
    lines = re.findall(r"(?m)^    nner-jax (.*)", text)
    assert len(lines) > 40
    for line in lines:
        _, given = flags.parse(shlex.split(line, comments=True))
        if given.get("config", "...") != "..." and "=window" not in line:  # A plug-in's.
            resolve(given["config"], given["overrides"])
