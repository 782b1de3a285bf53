import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from indexer.strings.spans import Spans
from indexer.strings.table import StringTable

strings = st.lists(st.binary(max_size=3) | st.binary(min_size=7, max_size=40), max_size=40)
# These agree in the ends that the table compares first.
alike = st.lists(st.text("ab", max_size=20).map(lambda s: f"12345678{s}12345678".encode()))


@given(strings | alike, strings | alike)
def test_the_table_numbers_strings_as_a_dict_does(added, sought):
    table, numbers = StringTable(capacity=2), {}
    assert table.add(Spans.of(added * 2)).tolist() == [
        numbers.setdefault(string, len(numbers)) for string in added * 2
    ]
    assert table.strings.tolist() == list(numbers)
    assert table.find(Spans.of(sought)).tolist() == [numbers.get(string, -1) for string in sought]


def test_tags_tell_equal_bytes_apart():
    numbers = StringTable().add(Spans.of([b"a"] * 3), np.array([0, 1, 0], np.uint16))
    assert numbers.tolist() == [0, 1, 0]


@given(st.lists(st.text("ab\n", max_size=9).map(str.encode), max_size=9))
def test_lines(texts):
    lines, owners = Spans.of(texts).lines()
    expected = [(line, n) for n, text in enumerate(texts) for line in text.split(b"\n")[:-1]]
    assert list(zip(lines.tolist(), owners.tolist(), strict=True)) == expected
