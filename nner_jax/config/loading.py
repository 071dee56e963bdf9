"""Config files: where they are found, and how dotted overrides change them."""

import dataclasses
import os
import runpy
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ml_collections import ConfigDict, FieldReference

from nner_jax.config.schema import SECTIONS, SOURCES, SPLITS, Config
from nner_jax.config.settings import flatten, set_dotted, settings_of
from nner_jax.config.validation import build, validate, validate_section
from nner_jax.core.errors import InputError, brief, suggest
from nner_jax.system.paths import PathLike

ConfigSource = PathLike | Mapping[str, Any]  # A file, a bundled config's name, or nested settings.
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class Command(NamedTuple):
    """How a config was asked for."""

    bundled: str = ""  # The name of a bundled config; empty for the user's own.
    given: tuple[str, ...] = ()  # The keys that were overridden.


def defaults(encoder: str = "lstm", head: str = "rbm") -> ConfigDict:
    """Every key at its default, for a config file to change."""
    settings = settings_of(validate({"encoder": {"kind": encoder}, "head": {"kind": head}}))
    # Without a type, so that a list can take the place of a path.
    settings["data"].update({split: FieldReference("", field_type=object) for split in SOURCES})
    settings["teacher"] = FieldReference("", field_type=object)
    return ConfigDict(settings)


def bundled(name: str) -> ConfigDict:
    """The settings of a bundled config, for another config file to build on."""
    return _run(_find_bundled(name))


def use_corpus(config: ConfigDict, name: str) -> ConfigDict:
    """Points the three splits of `config` at a named corpus, and returns it."""
    config.data.update({split: f"{name}:{split}" for split in SPLITS})
    return config


def resolve(
    source: ConfigSource, overrides: Mapping[str, Any], more: Mapping[str, Any] = {}
) -> Config:
    """The checked config of `source`, changed by the user's dotted keys and then by `more`."""
    if not isinstance(overrides, Mapping) or not all(isinstance(key, str) for key in overrides):
        raise InputError(f"overrides is {brief(overrides)}, but must map dotted keys to values.")
    settings = settings_of(build(_read(source).to_dict()))
    for section in SECTIONS:
        # Another kind has other keys, so it starts from its own defaults.
        kind = overrides.get(f"{section}.kind")
        if kind not in (None, settings[section].get("kind")):
            settings[section] = dataclasses.asdict(validate_section(section, {"kind": kind}))
    current = flatten(settings)
    for key, value in {**overrides, **more}.items():
        if key not in current:
            raise InputError(f"config: unknown key {key}. {suggest(key, current)}")
        set_dotted(settings, key, _parse(value, like=current[key]))
    return validate(settings)


def command_of(source: ConfigSource, overrides: Iterable[str]) -> Command:
    """Describes arguments that `resolve` has accepted."""
    given = tuple(sorted(overrides))
    if not isinstance(source, str | os.PathLike):
        return Command("", given)
    path = Path(source).expanduser()
    is_users_file = path.is_file() and not path.parent.samefile(_bundled_folder())
    return Command("" if is_users_file else path.stem, given)


def _read(source: ConfigSource) -> ConfigDict:
    if isinstance(source, Mapping | ConfigDict):
        return ConfigDict(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"config is {brief(source)}, but must be a file, a name or nested settings."
        )
    path = Path(source).expanduser()
    return _run(path if path.is_file() else _find_bundled(str(source)))


def _parse(value: object, like: Any) -> object:
    """A flag's text as the type of `like`. What does not parse is left for `validate` to refuse."""
    if not isinstance(value, str) or isinstance(like, tuple):
        return value
    try:
        return _BOOLEANS[value.lower()] if isinstance(like, bool) else type(like)(value)
    except (KeyError, ValueError):
        return value


def _bundled_folder() -> Path:
    package = Path(__file__).parents[1]
    # A wheel holds the configs inside the package; a checkout, beside it.
    return package / "configs" if (package / "configs").is_dir() else package.parent / "configs"


def _find_bundled(name: str) -> Path:
    paths = {path.stem: path for path in sorted(_bundled_folder().glob("*.py"))}
    stem = name.removeprefix("configs/").removesuffix(".py")
    if stem not in paths:
        raise InputError(f"{name}: no such config file or bundled config. {suggest(stem, paths)}")
    return paths[stem]


def _run(path: Path) -> ConfigDict:
    try:
        module = runpy.run_path(str(path))
        if "get_config" in module:
            return ConfigDict(module["get_config"]())
    except InputError:
        raise
    except Exception as error:  # The file is the user's code, so any failure is their input's.
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        place = f"{path}:{lines[-1]}" if lines else path
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error
    raise InputError(f"{path}: a config file must define get_config(); see configs/custom.py.")
