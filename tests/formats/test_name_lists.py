import itertools

import pytest

from nner_jax import InputError
from nner_jax.formats import Reading
from nner_jax.formats.readers.name_lists import read_names

ROWS = [
    ("IL-2", "Gene", "HGNC:6001"),
    ("renal failure", "Disease", "D051437"),
    ("TP53", "Gene", None),
]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize(("header", "delimiter"), [([], "\t"), ([("Term", "Type", "KB id")], ";")])
def test_columns_in_any_order(tmp_path, order, header, delimiter):
    lines = [delimiter.join(row[at] or "" for at in order) for row in header + ROWS]
    (tmp_path / "list.txt").write_text("\r\n".join(lines), "utf-8-sig")
    assert list(read_names(tmp_path / "list.txt", Reading())) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("aspirin\nlead\n", "1 column"),
        ("aspirin\tdrug\nlead\tmetal\n", "which column is the label"),
        ("name,id\naspirin,1\n", "no column is the label"),
        ("name,label\naspirin,\n", r"list.csv:2: a row needs"),
        ("name,label\n1,2-DMH,Chemical\n", "double quotes"),
    ],
)
def test_a_bad_list(tmp_path, content, message):
    (tmp_path / "list.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        list(read_names(tmp_path / "list.csv", Reading()))
