"""Libraries that only some users need."""

import importlib
from typing import Any

from nner_jax.errors import InputError


def import_extra(module: str, extra: str, needed_for: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"{needed_for}: this needs {error.name or module}. Install the extra `{extra}`: "
            f"run `pip install '.[{extra}]'` in the nner-jax checkout."
        ) from error
