"""The examples of the manual's guides: commands in `console` blocks, and Python in `pycon` ones."""

import re

from tests.helpers import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("nner_jax/models/*/README.md")]
COMMAND = re.compile(r"```console\n\$ nner-jax (?P<arguments>.*)\n(?P<output>(?s:.*?))```")


def without_scores(output):
    """Processors round differently."""
    return [re.sub(r"\b[01]\.\d+", "", line).split() for line in output.splitlines()]
