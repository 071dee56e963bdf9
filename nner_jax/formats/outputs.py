"""Opens the file that a command writes."""

import contextlib
import gzip
import io
import sys
from collections.abc import Iterator
from typing import IO

from nner_jax.errors import InputError
from nner_jax.files import as_path, replacing


@contextlib.contextmanager
def open_output(output: str) -> Iterator[IO[str]]:
    """UTF-8 to a file that appears whole or not at all, or for "-" to standard output."""
    with contextlib.ExitStack() as stack:
        if output == "-":
            sys.stdout.flush()
            raw = sys.stdout.buffer
        elif as_path(output).is_dir():
            raise InputError(f"{output}: this is a folder, and --output must be a file.")
        else:
            raw = stack.enter_context(stack.enter_context(replacing(as_path(output))).open("wb"))
        if output.endswith(".gz"):
            raw = stack.enter_context(gzip.GzipFile("", "wb", fileobj=raw, mtime=0))
        # A lone surrogate has no UTF-8 form; its backslash escape is valid JSON.
        stream = io.TextIOWrapper(raw, "utf-8", errors="backslashreplace", newline="")
        stack.callback(stream.detach)
        yield stream
