"""Readers for the formats that users hold, and writers. See docs/formats.md."""

from nner_jax.formats.detection import FORMATS, read_files, read_path, read_paths
from nner_jax.formats.reading import Reading
from nner_jax.formats.writing import WRITERS, open_output, write_documents

__all__ = [
    "FORMATS",
    "WRITERS",
    "Reading",
    "open_output",
    "read_files",
    "read_path",
    "read_paths",
    "write_documents",
]
