"""What Label Studio's ML-backend protocol says of a project, and how its tasks are answered."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from defusedxml import ElementTree

from nner_jax.core.document import Document
from nner_jax.core.errors import InputError, brief
from nner_jax.formats.fields import Record
from nner_jax.formats.writers.tools import label_studio_prediction


class Project(NamedTuple):
    """What a labeling config says about where texts are, and which labels it takes."""

    control: str  # The name of its Labels tag.
    target: str  # The name of the Text tag that those are for.
    column: str
    labels: dict[str, str]  # The project's label for each of the model's that it offers.

    def documents(self, tasks: Any) -> list[Document]:
        try:
            texts = [self._text(task["data"]) for task in tasks]
        except (LookupError, TypeError, ValueError):
            texts = [None]
        if not all(isinstance(text, str) for text in texts):
            raise InputError(f'"tasks" must be a list, each with a string in data.{self.column}.')
        return list(map(Document, texts))

    def _text(self, data: Any) -> Any:
        """The column may be a path, as in "doc.pages[0].text"."""
        for key in (self.column, "$undefined$"):
            if key in data:
                return data[key]
        for key in re.findall(r"[^.[\]]+", self.column):
            data = data[int(key) if isinstance(data, list) else key]
        return data

    def prediction(self, document: Document, version: str) -> Record:
        """Label Studio refuses a prediction with a label that the project lacks."""
        entities = tuple(
            dataclasses.replace(entity, label=self.labels[entity.label])
            for entity in document.entities
            if entity.label in self.labels
        )
        offered = dataclasses.replace(document, entities=entities)
        return label_studio_prediction(offered, self.control, self.target, version)


def read_project(config: Any, labels: Sequence[str] | None) -> Project:
    """The first Labels tag for a Text that offers any of a model's `labels`. None takes all."""
    if config is None and labels is not None:
        return Project("label", "text", "text", {label: label for label in labels})
    try:
        view = ElementTree.fromstring(config)
    except (ElementTree.ParseError, ValueError, TypeError) as error:
        raise InputError(
            f"the labeling config is no XML that can be read: {brief(config)}."
        ) from error
    texts = {text.get("name"): text for text in view.iter("Text") if text.get("valueType") != "url"}
    for control in view.iter("Labels"):
        offered = {
            name.strip().casefold(): tag.get("alias") or tag.get("value", "")
            for tag in control.iter("Label")
            for name in (tag.get("value", ""), *tag.get("predicted_values", "").split(","))
        }
        asked = (
            [tag.get("value", "").strip() for tag in control.iter("Label")]
            if labels is None
            else labels
        )
        known = {
            label: offered[label.casefold()]
            for label in asked
            if label and label.casefold() in offered
        }
        if known and (target := control.get("toName", "")) in texts:
            column = texts[target].get("value", "").removeprefix("$")
            return Project(control.get("name", ""), target, column, known)
    raise InputError(
        "the labeling config needs a Text that holds its text, and Labels for it with one of the "
        f"model's: {', '.join(labels or ['any'])}."
    )
