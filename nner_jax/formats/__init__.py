"""Readers for the formats that users hold, and writers. See docs/formats.md."""

from nner_jax.files import open_output
from nner_jax.formats.detection import FORMATS, read_files, read_path, read_paths
from nner_jax.formats.reading import Reading
from nner_jax.formats.writing import WRITERS, format_of, write_documents
