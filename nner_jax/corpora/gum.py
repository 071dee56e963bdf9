"""GUM's academic, biography, court, interview, news and travel texts, by its own split."""

import re
from collections.abc import Iterator

from nner_jax.corpora.request import Request
from nner_jax.document import Document
from nner_jax.errors import InputError
from nner_jax.formats import read_files, read_path
from nner_jax.formats.inputs import find_files

_GENRES = ("academic", "bio", "court", "interview", "news", "voyage")


def read(request: Request) -> Iterator[Document]:
    folder = request.folder("a clone of github.com/amir-zeldes/gum")
    for name in (f"{request.split}.tgz", request.split):
        if (folder / name).exists():
            return read_path(folder / name, request.reading)
    if not (folder / "splits.md").is_file():
        raise InputError(f"{folder}: GUM needs dep/ and splits.md, or {request.split}.tgz.")
    sections = re.split(r"(?m)^#+ *(\w+).*", (folder / "splits.md").read_text("utf-8"))
    listed = dict(zip(map(str.lower, sections[1::2]), sections[2::2], strict=True))
    names = re.findall(rf"GUM_(?:{'|'.join(_GENRES)})_\w+", listed.get(request.split, ""))
    if not names:
        raise InputError(f"{folder / 'splits.md'}: it lists no documents under {request.split}.")
    files = [find_files(folder / "dep" / f"{name}.conllu")[0] for name in sorted(names)]
    return read_files(files, request.reading)
