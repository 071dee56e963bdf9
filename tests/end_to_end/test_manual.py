"""Rules about the repository itself."""

import dataclasses
import doctest
import re
import shlex
import shutil

import pytest

from nner_jax.cli import parsing
from nner_jax.config import flatten, resolve
from tests.guides import COMMAND, PAGES, without_scores
from tests.helpers import ROOT

CONFIGS = sorted(path.stem for path in (ROOT / "configs").glob("*.py"))


def test_every_config_is_valid_and_every_key_is_documented():
    manual = (ROOT / "docs/configuration.md").read_text("utf-8")
    for name in CONFIGS:
        assert f"`{name}`" in manual
        for key in flatten(dataclasses.asdict(resolve(name, {}))):
            assert f"`{key}`" in manual


def test_the_pinned_versions_name_no_host():
    assert not re.search(r"://|--index|/tmp", (ROOT / "constraints.txt").read_text())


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
        _, given = parsing.parse(shlex.split(line, comments=True))
        if given.get("config", "...") != "..." and "=window" not in line:  # A plug-in's.
            resolve(given["config"], given["overrides"])


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```console" in page.read_text("utf-8")],
    ids=lambda page: page.stem,
)
def test_a_guides_examples_print_what_it_shows(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for example in COMMAND.finditer(page.read_text("utf-8")):
        status, out, _ = cli(*shlex.split(example["arguments"]))
        assert (status, without_scores(out)) == (0, without_scores(example["output"]))
    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed
