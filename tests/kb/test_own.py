"""A user's own entities, in a new index and added to one."""

import json
import shutil
from threading import Thread

import pytest
import world
from hypothesis import given
from hypothesis import strategies as st

from genel import GenelError, Linker
from genel.kb.index import KnowledgeBase
from trie_build.build import build_index
from trie_build.names import forms_of
from trie_build.own import Entry, read_entries
from trie_build.update import update_index

CLEAN = "id,title,aliases,description,url\nA1,Acmé Tools,Acmé|ACM,toolmaker,https://example.org/a\n007,NA,,,\n"
ACME = Entry("A1", "Acmé Tools", ["Acmé", "ACM"], "toolmaker", "https://example.org/a", 0)


@pytest.fixture
def index(kb, tmp_path):
    return shutil.copytree(kb.folder, tmp_path / "kb")


def entry(title, *aliases, id=None):
    return Entry(id or f"id of {title}", title, list(aliases), "", "", 0)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", CLEAN),
        ("a.CSV", "\ufeffOur list\r\n\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n;;;;\r\n").replace("id", "ID")),
        ("a.tsv", CLEAN.replace(",", "\t").replace("é", "e\u0301").replace("|", "; ")),
        (
            "a.csv",
            ",URL,Title,Id,Description,Aliases\n"
            "0,https://example.org/a,Acmé Tools,A1,toolmaker,\"['Acmé', 'ACM']\"\n1,,NA,007",
        ),
        (
            "a.jsonl",
            json.dumps({key: getattr(ACME, key) for key in ACME.__slots__}) + '\n\n{"id": "007", "Title": "NA"}',
        ),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text):
    assert read_entries(world.write_files(tmp_path, {name: text}) / name) == [ACME, entry("NA", id="007")]


@pytest.mark.parametrize(
    ("text", "message"),
    [("id,title\n1,A\n2,A", "row 3: the title 'A'"), ("id,title\n1,A\n1,B", "the id '1'"), ("id,title\n1,", "row 2")],
)
def test_what_would_lose_an_entity_is_refused(tmp_path, text, message):
    with pytest.raises(GenelError, match=message):
        read_entries(world.write_files(tmp_path, {"a.csv": text}) / "a.csv")


@pytest.mark.parametrize("how", ["built", "added"])
def test_own_entities_are_linked_with_their_ids_and_urls(genel, backbone, model, index, tmp_path, how):
    source = world.write_files(tmp_path, {"own.csv": CLEAN}) / "own.csv"
    if how == "built":
        build_index(source, index, backbone)
    else:
        assert genel("kb", "--kb", index, "--add", source)[0] == 0
    asked = {"text": "ACM", "mentions": [{"start": 0, "end": 3, "candidates": ["A1"]}]}
    linker = Linker.load(model, index, threshold=0, top_k=50)
    ((link,),) = linker.link_documents([asked])
    assert (link.title, link.url, link.entity_id) == ("Acmé Tools", "https://example.org/a", "A1")
    assert "Acmé Tools" in [each.title for each in linker.link("acme", [(0, 4)])[0].alternatives]
    assert json.loads(genel("kb", "ACM", "--kb", index, "--json")[1])[0]["description"] == "toolmaker"
    assert json.loads(genel("kb", index, "--json")[1])["added"] == (2 if how == "added" else 0)


def test_an_added_entity_has_the_forms_of_a_built_one(build):
    titles = ["The Acme Tool Company", "Paris, Texas", "Ada Lovelace (poet)"]
    kb = build(titles)
    for title in titles:
        forms = {form: kind for form in kb.forms if (kind := kb.entities_of_form(form).get(kb.entity(title)))}
        assert forms_of(title, []) == forms


def test_a_removed_entity_is_never_an_answer_and_can_come_back(model, index):
    before = Linker.load(model, index, threshold=0)
    update_index(index, remove=["Gaul"])
    (links,) = Linker.load(model, index, threshold=0, top_k=50, beams=50).link_documents(world.CORPUS[:1])
    assert "France" not in [each.title for link in links for each in link.alternatives]
    assert next(before.link_documents(world.CORPUS[:1]))[1].title == "France"
    update_index(index, [entry("France", "Hexagone")])
    kb = KnowledgeBase(index)
    assert list(kb.entities_of_form("hexagone")) == [kb.entity("Gaul")] == [before.kb.entity("France")]
    assert kb.description(kb.entity("France")) == "country in Europe"


@given(st.lists(st.tuples(st.booleans(), st.sampled_from(["Paris", "Texas", "Mars", "Venus", "Io"])), max_size=5))
def test_changes_equal_those_of_a_set(kb, tmp_path_factory, changes):
    index, titles = shutil.copytree(kb.folder, tmp_path_factory.mktemp("kb") / "kb"), set(map(kb.title, range(len(kb))))
    for adding, title in changes:
        if adding or title in titles:
            update_index(index, *(([entry(title)], []) if adding else ([], [title])))
            titles = titles | {title} if adding else titles - {title}
    changed = KnowledgeBase(index)
    assert sorted(changed.title(entity) for entity in range(len(changed)) if entity not in changed.hidden) == sorted(
        titles
    )
    assert all(changed.title(changed.entity(title)) == title for title in titles)


def test_a_namesake_takes_the_place_of_a_removed_entity_and_nothing_of_it(index):
    assert update_index(index, [Entry("1", "France", [], "", "https://example.org/ship", 0)], ["France"]) == 1
    kb = KnowledgeBase(index)
    assert (kb.url(ship := kb.entity("France")), kb.description(ship), kb.entity("Gaul")) == (
        "https://example.org/ship",
        "",
        None,
    )


def test_a_refused_change_changes_nothing(index):
    update_index(index, [entry("Mars", id="4")])
    manifest = KnowledgeBase(index).manifest
    for add, remove, message in [
        ([entry("Io")], ["Pluto"], "has no entity"),
        ([entry("Io", id="4")], [], "already belongs to 'Mars'"),
        ([entry("Mars", id="5")], [], "already has the title"),
    ]:
        with pytest.raises(GenelError, match=message):
            update_index(index, add, remove)
    assert KnowledgeBase(index).manifest == manifest


def test_readers_open_a_whole_index_while_it_changes(index, kb):
    writer = Thread(target=lambda: [update_index(index, [entry(f"A{n}"), entry(f"B{n}")]) for n in range(15)])
    writer.start()
    while writer.is_alive():
        assert (len(KnowledgeBase(index)) - len(kb)) % 2 == 0
    assert len(KnowledgeBase(index)) == len(kb) + 30
