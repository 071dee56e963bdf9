"""The one place that knows what earlier releases saved.

Model folders and workdirs are numbered together. Each step is a pure function from what one
version saved to what the next would have saved, so the rest of the code sees only the current one.
"""

from collections.abc import Callable, Sequence

from nner_jax.config.settings import Settings
from nner_jax.core.errors import InputError
from nner_jax.storage.migrations import models, runs

FORMAT_VERSION = 4


def check_version(version: object, place: object) -> int:
    if type(version) is not int or not 1 <= version <= FORMAT_VERSION:
        raise InputError(
            f"{place}: format_version is {version!r}, and this nner-jax reads 1 to "
            f"{FORMAT_VERSION}. Upgrade nner-jax."
        )
    return version


def current_description(description: Settings, version: int) -> Settings:
    """The content of a model.json of that version, in the terms of the current one."""
    return _upgraded(description, models.STEPS[version - 1 :])


def current_record(record: Settings, version: int) -> Settings:
    """The content of a run.json of that version, in the terms of the current one."""
    return _upgraded(record, runs.STEPS[version - 1 :])


def _upgraded(saved: Settings, steps: Sequence[Callable[[Settings], Settings]]) -> Settings:
    for step in steps:
        saved = step(saved)
    return saved | {"format_version": FORMAT_VERSION}
