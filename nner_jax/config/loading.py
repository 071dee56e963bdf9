"""Config files: where they are found, and how dotted overrides change them."""

import dataclasses
import os
import runpy
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict, FieldReference

from nner_jax.config.schema import SECTIONS, SOURCES, SPLITS, Config
from nner_jax.config.validation import build, flatten, settings_of, validate, validate_section
from nner_jax.config.versions import Command
from nner_jax.errors import InputError, brief, suggest
from nner_jax.files import PathLike

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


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
    source: PathLike | Mapping[str, Any], overrides: Mapping[str, Any], more: Mapping[str, Any] = {}
) -> Config:
    """A file, a bundled config's name or nested settings, changed by dotted keys."""
    if not isinstance(overrides, Mapping) or not all(isinstance(key, str) for key in overrides):
        raise InputError(f"overrides is {brief(overrides)}, but must map dotted keys to values.")
    if not isinstance(source, Mapping | ConfigDict | str | os.PathLike):
        raise InputError(
            f"config is {brief(source)}, but must be a file, a name or nested settings."
        )
    if not isinstance(source, Mapping | ConfigDict):
        path = Path(source).expanduser()
        source = _run(path if path.is_file() else _find_bundled(str(source)))
    settings = settings_of(build(ConfigDict(source).to_dict()))
    for section in SECTIONS:
        # Another kind has other keys, so it starts from its own defaults.
        kind = overrides.get(f"{section}.kind")
        if kind not in (None, settings[section].get("kind")):
            settings[section] = dataclasses.asdict(validate_section(section, {"kind": kind}))
    current = flatten(settings)
    for key, value in {**overrides, **more}.items():
        if key not in current:
            raise InputError(f"config: unknown key {key}. {suggest(key, current)}")
        section, _, name = key.rpartition(".")
        (settings[section] if section else settings)[name] = _parse(value, like=current[key])
    return validate(settings)


def command_of(source: PathLike | Mapping[str, Any], overrides: Iterable[str]) -> Command:
    """For arguments that `resolve` has accepted."""
    path = Path(source if isinstance(source, str | os.PathLike) else "").expanduser()
    is_own = path.is_file() and not path.parent.samefile(_bundled_folder())
    return Command("" if is_own else path.stem, tuple(sorted(overrides)))


def _parse(value: Any, like: Any) -> Any:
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
        lines = [f":{frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise InputError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error
    raise InputError(f"{path}: a config file must define get_config(); see configs/custom.py.")
