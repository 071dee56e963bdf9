"""Paths on disks and in buckets, and the user's cache."""

import difflib
import os
import re
from pathlib import Path

import platformdirs
from etils import epath

from nner_jax.core.errors import InputError, brief, import_extra

PathLike = str | os.PathLike[str]


def as_path(path: PathLike) -> epath.Path:
    """A user's path, on a disk or in a bucket."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{brief(path)} is no path.")
    if os.fspath(path).startswith("gs://"):
        import_extra("gcsfs", "gcs", os.fspath(path))
        # Other hosts write to the bucket too, and gcsfs would remember a listing for good.
        settings = import_extra("fsspec.config", "gcs", os.fspath(path)).conf
        settings.setdefault("gcs", {}).setdefault("use_listings_cache", False)
    # epath takes /gs/ and the like for buckets. The system reads two slashes as one.
    return epath.Path(re.sub(r"^(?=/(gs|s3|az|hf)(/|$))", "/", os.path.expanduser(path)))


def real_path(path: PathLike) -> epath.Path:
    return as_path(os.path.realpath(path))


def is_local(path: PathLike) -> bool:
    return "://" not in os.fspath(path)


def children(folder: epath.Path) -> list[epath.Path]:
    """What a folder holds, by name. Anything but a folder holds nothing."""
    if not folder.is_dir():
        return []
    # A bucket's listing also has the empty object that stands for the folder itself.
    listed = set(folder.iterdir()) - {folder}
    return sorted(path for path in listed if path.name != folder.name or path.exists())


def cache_dir() -> Path:
    return Path(os.environ.get("NNER_CACHE_DIR") or platformdirs.user_cache_dir("nner-jax"))


def move(path: epath.Path, target: epath.Path) -> None:
    if is_local(path):
        path.rename(target)
    elif path.is_dir():
        for child in children(path):
            move(child, target / child.name)
        remove(path)
    else:
        path.copy(target)
        path.unlink()


def remove(path: epath.Path) -> None:
    if path.is_dir():
        path.rmtree()
    elif path.exists():
        path.unlink()


def near_path(path: PathLike) -> str:
    """The sentence that suggests a neighbour of a mistyped path, after a space; or else ""."""
    wrong = as_path(path)
    names = [child.name for child in children(wrong.parent)] if is_local(wrong) else []
    nearest = difflib.get_close_matches(wrong.name, names, n=1, cutoff=0.7)
    return f" Did you mean {wrong.parent / nearest[0]}?" if nearest else ""
