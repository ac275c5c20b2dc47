import gzip
import shutil

import numpy as np
import pyarrow as pa
import pytest
import world
from hypothesis import given
from hypothesis import strategies as st

import trie_build.build
from genel.errors import GenelError
from genel.kb.index import Kind, KnowledgeBase, Page
from trie_build.build import build_index
from trie_build.redirects import final_targets

ITEMS = world.TABLES["wiki_items.csv"]


def contents(kb):
    return {path.name: path.read_bytes() for path in (kb.folder / kb.manifest["folder"]).iterdir()}


def named(kb, form):
    return {kb.title(entity): kind for entity, kind in kb.entities_of_form(form).items()}


def test_titles_that_look_like_other_things_are_text(kb):
    for title in ("NaN", "Null", "1996", '"Heroes" (album)'):
        assert kb.title(kb.entity(title)) == title
    assert named(kb, "na") == {"NaN": Kind.ALIAS}
    assert named(kb, "none") == {"Null": Kind.ALIAS}
    assert kb.entity('"Heroes"') == kb.entity('"Heroes" (album)')


def test_an_item_whose_title_redirects_takes_the_final_title(kb):
    earth = kb.entity("Third Planet")
    assert (kb.title(earth), kb.description(earth)) == ("Earth", "planet")


@pytest.mark.parametrize("spelling", ["Cologne", "köln", "Ko\u0308ln", "https://en.wikipedia.org/wiki/K%C3%B6ln"])
def test_urls_and_redirects_lead_to_the_entity(kb, spelling):
    assert kb.title(kb.entity(spelling)) == "Köln"


def test_entities_of_a_form_come_best_known_first(kb):
    assert list(named(kb, "python")) == ["Python (programming language)", "Python (genus)", "Python"]
    assert named(kb, "paris") == {"Paris": Kind.TITLE | Kind.LABEL, "Paris, Texas": Kind.LABEL | Kind.BASE}


def test_titles_are_found_by_their_first_or_last_word(kb):
    jordan = kb.entity("Michael Jordan")
    assert kb.entities_with_word("jordan") == {jordan: Kind.LAST_WORD}
    assert kb.entities_with_word("michael") == {jordan: Kind.FIRST_WORD}
    assert kb.entities_with_word("python") == kb.entities_of_form("michael") == {}


def test_statements_link_both_ways_and_unknown_items_are_counted(kb):
    assert kb.neighbours(kb.entity("France")).tolist() == [kb.entity("Paris")]
    assert kb.manifest["skipped"]["statements about unknown items"] == 1


def test_disambiguation_pages_are_flagged_or_inferred(kb, build):
    assert kb.page[kb.entity("Python")] == Page.DISAMBIGUATION
    rows = "1,Mercury,5\n2,Mercury (planet),90\n3,Venus,80\n4,Venus (film),99\n5,Venus (disambiguation),1\n"
    other = build({"wiki_items.csv": "item_id,wikipedia_title,popularity\n" + rows})
    assert [other.page[other.entity(title)] for title in ("Mercury", "Venus")] == [Page.OVERSHADOWED, Page.PRIMARY]


def test_statements_stand_in_for_a_missing_popularity_column(build):
    items = "".join(line.rpartition(",")[0] + "\n" for line in ITEMS.splitlines())
    kb = build(world.TABLES | {"wiki_items.csv": items})
    assert kb.prominence[kb.entity("Texas")] > kb.prominence[kb.entity("New York City")] == 0


def test_only_the_items_are_required(build):
    assert len(build({"wiki_items.csv": ITEMS})) == 17


def test_page_ids_are_kept_but_for_that_of_a_redirect(build, kb):
    items = "item_id,wikipedia_title,page_id\n1,A,70000.0\n2,B,\n3,Old,9\n"
    other = build({"wiki_items.csv": items, "enwiki_redirects.tsv": "Old\tNew\n"})
    assert [other.page_id(other.entity(title)) for title in ("A", "B", "New")] == ["70000", None, None]
    assert kb.page_id(0) is None


def test_a_list_of_titles(build):
    kb = build(["\ufeffNew_York_City\r", "", "Python (genus)", "New York City"])
    assert [kb.title(entity) for entity in range(len(kb))] == ["New York City", "Python (genus)"]
    assert named(kb, "python") == {"Python (genus)": Kind.LABEL | Kind.BASE}


def test_compressed_tables_give_the_same_index(kb, backbone, tmp_path):
    for number, (name, text) in enumerate(world.TABLES.items()):
        if number % 2:
            (tmp_path / f"{name}.gz").write_bytes(gzip.compress(text.encode()))
        else:
            (tmp_path / f"{name}.zst").write_bytes(pa.compress(text.encode(), "zstd", asbytes=True))
    build_index(tmp_path, tmp_path / "index", backbone)
    assert contents(KnowledgeBase(tmp_path / "index")) == contents(kb)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + ITEMS.replace("\n", "\r\n"),
        "My entities\n\n" + ITEMS.replace("item_id,en_label", "Item ID,EN_LABEL") + ",,,,\n\n",
        ITEMS.replace(", ", "\0").replace(",", ";").replace("\0", ", "),
        "".join(f"{number or ''},{line}\n" for number, line in enumerate(ITEMS.splitlines())),
        ITEMS.replace("ö", "o\u0308"),
    ],
)
def test_items_as_people_save_them(kb, build, saved):
    assert contents(build(world.TABLES | {"wiki_items.csv": saved})) == contents(kb)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("wiki_items.csv", "item_id,title\n1,A\n", "row 1: no column wikipedia_title"),
        ("wiki_items.csv", ITEMS + "5,A,B,Paris, Texas,3\n", "row 19: 6 cells"),
        ("wiki_items.csv", ITEMS + "90,A,B,C,3\n", "row 19: item_id '90' is given to two"),
        ("wiki_items.csv", ITEMS + "5,A,B,C,many\n", "row 19: popularity 'many'"),
        ("wiki_items.csv", "item_id,wikipedia_title\n", "holds no titles"),
        ("enwiki_redirects.tsv", "A\tB\nC,D\n", "row 2: expected a source"),
    ],
)
def test_bad_tables_are_refused(build, name, text, message):
    with pytest.raises(GenelError, match=message):
        build(world.TABLES | {name: text})


def test_chains_cycles_and_missing_targets(build):
    redirects = "Far\tNear\nNear\tA\nB\tLoop\nLoop\tB\nX\tY\nY\tX\nLost\tNowhere\nC\tC\n"
    kb = build({"wiki_items.csv": "item_id,wikipedia_title\n1,A\n2,B\n3,C\n", "enwiki_redirects.tsv": redirects})
    assert [kb.title(kb.entity(title)) for title in ("Far", "Loop", "C")] == ["A", "B", "C"]
    assert [kb.entity(title) for title in ("X", "Lost", "Nowhere")] == [None] * 3
    assert kb.manifest["skipped"]["redirects that lead to no item"] == 3


@given(st.dictionaries(st.integers(0, 11), st.integers(0, 11)), st.sets(st.integers(0, 11)))
def test_final_targets_equal_following_each_chain(redirects, items):
    def follow(page):
        chain = [page]
        while (target := redirects.get(chain[-1], chain[-1])) != chain[-1]:
            if target in chain:
                return next((page for page in chain if page in items), -1)
            chain.append(target)
        return chain[-1]

    sources, targets = np.array(list(redirects), int), np.array(list(redirects.values()), int)
    assert final_targets(sources, targets, np.isin(range(12), list(items))).tolist() == list(map(follow, range(12)))


def test_an_interrupted_build_leaves_the_earlier_index(kb, backbone, tmp_path, monkeypatch):
    index = shutil.copytree(kb.folder, tmp_path / "index")
    titles = world.write_files(tmp_path, {"titles.txt": "Mars"}) / "titles.txt"
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trie_build.build, "child_arrays", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        patch.setattr(shutil, "rmtree", lambda *_: None)  # a kill cleans nothing up
        build_index(titles, index, backbone)
    assert contents(KnowledgeBase(index)) == contents(kb)
    build_index(titles, index, backbone)
    assert len(KnowledgeBase(index)) == 1
    assert len(list(index.glob("index-*"))) == 1


def test_a_folder_of_other_files_is_not_written_to(backbone, tmp_path):
    world.write_files(tmp_path, world.TABLES)
    with pytest.raises(GenelError, match="is not a genel index"):
        build_index(tmp_path, tmp_path, backbone)
    assert {path.name for path in tmp_path.iterdir()} == set(world.TABLES)


def test_a_page_about_a_name_counts_as_a_list(build):
    rows = "1,Smith,family name\n2,Windy City,nickname for Chicago\n3,Lions,nickname of a team\n4,Io,given name of\n"
    kb = build({"wiki_items.csv": "item_id,wikipedia_title,en_description\n" + rows})
    assert [kb.title(entity) for entity in range(len(kb)) if kb.is_list(entity)] == ["Smith", "Windy City"]
