from collections import Counter

import pyarrow as pa
import world
from hypothesis import given
from hypothesis import strategies as st

from genel.candidates.anchors import SCHEMA, Anchors, read_anchors, write_anchors
from genel.candidates.lookup import Lexicon
from genel.kb.titles import fold

ROWS = st.lists(st.tuples(st.text("aAb .", min_size=1, max_size=3), st.sampled_from("AXY"), st.integers(1, 9)))


@given(ROWS)
def test_counts_equal_adding_up_the_rows(rows):
    anchors = world.anchors(rows)
    for form in {fold(name) for name, _, _ in rows}:
        expected = {}
        for name, title, count in rows:
            if fold(name) == form:
                before = expected.get(title, [0, 0])
                expected[title] = [before[0] + count, before[1] + count * name.islower()]
        found = anchors.titles_of(form)
        assert found == expected
        assert [count for count, _ in found.values()] == sorted((count for count, _ in found.values()), reverse=True)
    totals = Counter(title for _, title, count in rows for _ in range(count))
    assert [anchors.count(title) for title in "AXYZ"] == [totals[title] for title in "AXYZ"]


def test_a_link_that_is_taken_out_leaves_no_trace():
    anchors = world.anchors([("a", "X", 1), ("a", "Y", 3), ("a", "X", -1), ("b", "X", -1)])
    assert (anchors.titles_of("a"), anchors.titles_of("b"), anchors.count("X")) == ({"Y": [3, 3]}, {}, 0)


def test_a_file_reads_back_the_same_from_the_cache(tmp_path):
    table = pa.table({"name": ["Paris", "paris"], "title": ["Paris", "Paris"], "count": [5, 2]}, SCHEMA)
    write_anchors(table, path := tmp_path / "anchors.parquet")
    assert read_anchors(path) == table
    assert [Anchors.of_file(path).titles_of("paris") for _ in range(2)] == [{"Paris": [7, 2]}] * 2


def test_titles_go_through_the_redirects_of_any_kb(kb):
    reading = Lexicon(kb, {}, world.anchors([("Kölle", "Cologne", 3), ("Kölle", "Absent", 1)])).read("kolle")
    assert (list(reading.linked), reading.links) == ([kb.entity("Köln")], (4, 0))
