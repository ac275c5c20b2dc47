import gzip
from functools import partial

import pyarrow as pa
import pytest
import world
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.dumps import Mirror, page, prop, redirect, write_run
from genel import GenelError
from genel.kb.index import KnowledgeBase
from trie_build import download, sql
from trie_build.dumps import read_folder

TABLES = {
    "page": [
        page(1, "Paris, Texas", size=50),
        page(2, "Paris", size=900),
        page(3, "Paris", namespace=1),
        page(4, "City of Light", redirects=True),
        page(5, "Mercury"),
        page(6, "O'Neil (1),(2)"),
        page(7, "Elsewhere", redirects=True),
        page(8, "Policy", redirects=True),
        page(9, "NULL"),
    ],
    "redirect": [redirect(4, "Paris"), redirect(7, "Paris", interwiki="fr"), redirect(8, "Paris", namespace=4)],
    "page_props": [
        prop(2, "wikibase_item", "Q90"),
        prop(2, "wikibase-shortdesc", "Capital of France\udcc3"),
        prop(3, "wikibase_item", "Q1"),
        prop(5, "disambiguation"),
        prop(6, "defaultsort", "\0\n\udcff"),
    ],
}


@pytest.fixture
def fetch(genel, backbone, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "_PAUSES", (0, 0))
    write_run(tmp_path / "mirror", "20260901", TABLES)
    write_run(tmp_path / "mirror", "20261001", {"page": []})  # not finished

    def run(handler=Mirror):
        with world.serving(partial(handler, directory=tmp_path / "mirror")) as url:
            options = "--mirror", url, "--downloads", tmp_path / "dumps", "--tokenizer", backbone
            return genel("build-kb", "wikipedia", "--out", tmp_path / "kb", *options)

    return run


def test_from_a_mirror_to_an_index(fetch, tmp_path):
    assert fetch()[0] == 0
    kb = KnowledgeBase(tmp_path / "kb")
    assert list(map(kb.title, range(len(kb)))) == ["Paris", "Mercury", "O'Neil (1),(2)", "NULL", "Paris, Texas"]
    assert (kb.entity("City of Light"), kb.entity("Q90"), kb.id(0), kb.id(1)) == (0, 0, "Q90", None)
    assert (kb.description(0), kb.is_list(0), kb.is_list(1)) == ("Capital of France", False, True)
    assert kb.entity("Elsewhere") is kb.entity("Policy") is None
    assert (kb.page_id(0), kb.page_id(4), kb.url(0)) == ("2", "1", "http://en.wikipedia.org/wiki/Paris")
    for url in ("http://www.wikidata.org/entity/Q90", "https://www.wikidata.org/wiki/Q90", "wd:Q90"):
        assert kb.entity(url) == 0
    assert "Downloading" not in fetch()[2]


def test_a_download_goes_on_where_it_broke_off(fetch):
    ranges = []

    class Breaking(Mirror):
        def copyfile(self, source, target):
            target.write(source.read(40 if self.path.endswith(".gz") else None))

        def do_GET(self):
            ranges.extend(self.headers.get_all("Range", ()))
            super().do_GET()

    assert fetch(Breaking)[0] == 0
    assert ranges == ["bytes=40-"] * 3


def test_a_wrong_checksum_is_refused_and_the_next_run_succeeds(fetch, tmp_path):
    path = next((tmp_path / "mirror").rglob("*0901-page.sql.gz"))
    whole = path.read_bytes()
    path.write_bytes(whole[::-1])
    assert "does not match its checksum" in fetch()[2]
    assert not (tmp_path / "kb").exists()
    path.write_bytes(whole)
    assert fetch()[0] == 0


def test_a_mirror_that_is_down(fetch):
    class Down(Mirror):
        def do_GET(self):
            self.send_error(503) if self.path.endswith(".gz") else super().do_GET()

    status, _, message = fetch(Down)
    assert status == 2 and "run the command again to resume" in message


@given(
    st.lists(st.lists(st.sampled_from(["),(", "NULL", ");", *"'\\\",é \n\r\0n0"])).map("".join), min_size=1),
    st.sampled_from(["", "\n"]),
)
def test_any_string_comes_out_of_a_dump(tmp_path_factory, values, line_end):
    rows = [prop(id, "name", value) for id, value in enumerate(values)]
    (path,) = write_run(tmp_path_factory.mktemp("run"), "20260901", {"page_props": rows}, line_end).glob("*.gz")
    (table,) = sql.read_rows(path, {"pp_value": pa.large_binary()})
    assert sql.as_text(table["pp_value"]).to_pylist() == values


def test_a_folder_of_dumps_must_be_whole(tmp_path):
    folder = write_run(tmp_path, "20260901", TABLES)
    path = next(folder.glob("*-page.sql.gz"))
    whole = path.read_bytes()
    for damaged in (whole[:-20], gzip.compress(gzip.decompress(whole)[:-20])):
        path.write_bytes(damaged)
        with pytest.raises(GenelError, match="damaged"):
            read_folder(folder)
    path.unlink()
    with pytest.raises(GenelError, match="lacks the dump enwiki-20260901-page"):
        read_folder(folder)
