"""Lists of names and vocabularies, from files or from memory. See docs/names.md.

reading.py    chooses the reader
tables.py     rows to names; JSON and data frames become rows too
columns.py    what each column of a table means
records.py    JSON, and mappings in memory
lines.py      a name a line
obo.py        ontologies
"""

from nner_jax.formats.lists.listed import ListedName
from nner_jax.formats.lists.reading import is_in_memory, read_names
