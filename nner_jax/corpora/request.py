"""Finds a corpus's files: in NNER_DATA_DIR, then in the user's cache, and only then online."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

from nner_jax.core.errors import InputError
from nner_jax.formats import Reading
from nner_jax.system.paths import cache_dir

log = logging.getLogger(__name__)


def folders(corpus_dir: str = "") -> list[Path]:
    """Where corpora are looked for, in order."""
    chosen = [corpus_dir, os.environ.get("NNER_DATA_DIR", "")]
    return [*(Path(name).expanduser() for name in chosen if name), cache_dir() / "corpora"]


def find_local(relative: str, corpus_dir: str = "") -> Path | None:
    paths = (folder / relative for folder in folders(corpus_dir))
    return next((path for path in paths if path.exists()), None)


@dataclass(frozen=True)
class Archive:
    """The official file of a corpus."""

    url: str
    sha256: str

    def fetch(self, corpus_dir: str = "") -> Path:
        import pooch

        name = self.url.rpartition("/")[2]
        if path := find_local(name, corpus_dir):
            if pooch.file_hash(str(path)) != self.sha256:
                raise InputError(
                    f"{path}: not the official file, whose sha256 is {self.sha256}. Delete it, or "
                    f"replace it with {self.url}."
                )
            return path
        cache = folders()[-1]
        log.info("Downloading %s to %s", self.url, cache)
        pooch.get_logger().setLevel(logging.WARNING)
        try:
            return Path(pooch.retrieve(self.url, f"sha256:{self.sha256}", name, cache))
        except (OSError, ValueError) as error:
            cause = "its sha256 is wrong" if type(error) is ValueError else type(error).__name__
            raise InputError(
                f"cannot download {self.url} ({cause}). Fetch {name} yourself and put it in "
                f"{cache}, or in a folder that you name in NNER_DATA_DIR."
            ) from error


@dataclass(frozen=True)
class Request:
    """One split of a named corpus, and where the user keeps corpora."""

    name: str
    split: str
    reading: Reading
    corpus_dir: str = ""
    split_lists: str = ""

    def folder(self, contents: str) -> Path:
        """The folder of a corpus that the user brings: `corpus_dir`, or the one with its name."""
        named = find_local(self.name, self.corpus_dir)
        given = Path(self.corpus_dir).expanduser()
        if self.corpus_dir and not given.is_dir():
            raise InputError(f"{given}: no such folder (data.corpus_dir).")
        if self.corpus_dir and named != given / self.name:
            return given
        if named is None:
            raise InputError(
                f"{self.name} is not downloaded for you. Put {contents} in "
                f"{folders()[0] / self.name}, or in {self.name}/ of a folder that you name in "
                "NNER_DATA_DIR. In training, the key data.corpus_dir may name it too."
            )
        return named


def split_by_place(place: int) -> str:
    """For a corpus without a split: of every ten items, the ninth is dev and the tenth is test."""
    return {8: "dev", 9: "test"}.get(place % 10, "train")
