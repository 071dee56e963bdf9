"""What a corpus's reader is asked for."""

from dataclasses import dataclass
from pathlib import Path

from nner_jax.corpora.downloads import find_local, folders
from nner_jax.errors import InputError
from nner_jax.formats import Reading


@dataclass(frozen=True)
class Request:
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
