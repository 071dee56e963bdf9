"""Readers for the formats that users hold, and writers. See docs/formats.md.

    streams/   files and archives as bytes, text, rows, JSON values and XML elements
    readers/   one file for each format that has a syntax of its own
    records/   JSON objects and rows of tables, which are read by their shape
    writers/   one file for each kind of output

Every reader ends in `checks`, which turns what a file states into a sound document.
"""

from nner_jax.formats.detection import FORMATS, read_files, read_path
from nner_jax.formats.reading import Reading
from nner_jax.formats.writers.choosing import WRITERS, format_of, write_documents
