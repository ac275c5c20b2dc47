"""A user's own entities, in a new index and added to one."""

import json
import shutil
from dataclasses import asdict
from threading import Thread

import pytest
import world
from hypothesis import given
from hypothesis import strategies as st

from genel import GenelError, Linker
from genel.kb.index import KnowledgeBase
from trie_build.build import build_index, read_sources
from trie_build.names import forms_of
from trie_build.own import Entry, read_entries
from trie_build.update import update_index

CLEAN = "id,title,aliases,description,url\nA1,Acmé Tools,Acmé|ACM,toolmaker,https://example.org/a\n007,NA,,,\n"
ACME = Entry("A1", "Acmé Tools", ["Acmé", "ACM"], "toolmaker", "https://example.org/a", 0)
RECORDS = [asdict(ACME), {"id": "007", "Title": "NA"}]
NAMESAKES = "id,title,description\nP1,Paris,in sales\nP2,Paris,an engineer\nL,snake_case,\nparis,Town,\n"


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
            "\n\n".join(map(json.dumps, RECORDS)),
        ),
        ("a.json", "\n".join(map(json.dumps, RECORDS))),
        ("a.json", json.dumps(RECORDS, indent=1)),
        ("a.json", json.dumps({"count": 2, "entities": RECORDS})),
        ("a.txt", CLEAN.replace(",", "\t")),
        ("a.csv", CLEAN.replace("title,aliases,description,url", "Name,synonyms,Desc,Link")),
        ("a.csv", CLEAN.replace("aliases", "Alias 1,Alias 2").replace("|", ",")),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text):
    path = world.write_files(tmp_path, {name: text}) / name
    assert read_entries(path) == [ACME, entry("NA", id="007")]
    assert read_sources(path).own


def test_columns_that_are_not_read_are_named(tmp_path, capsys):
    read_entries(world.write_files(tmp_path, {"a.csv": "id,name,title,Team\n1,A,B,C"}) / "a.csv")
    assert "left out 'name', 'team'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,title,url\n1,A,x\n2,B,x", "row 3: the url 'x'"),
        ("a.csv", "id,title\n1,A\n1,B", "the id '1'"),
        ("a.csv", "id,title\n1,", "row 2"),
        ("a.jsonl", '{"id": 1, "title": "A \\ud83d"}', "row 1: .* is no character"),
        ("a.jsonl", '{"id": 1, "title": "A", "aliases": ["\\u0000"]}', "row 1: .* is no character"),
        ("a.json", '[{"id": 1, "title": "A"}, "B"]', "entity 2: expected an object"),
        ("a.json", '{"E1": {"title": "A"}}', "expected one list"),
        ("a.json", '[\n{"id": 1,', "row 2: not JSON"),
        ("a.txt", '[\n{"id": 1, "title": "A"}]', "row 1: .* is no title"),
        ("a.txt", "E1\tAcme\nE2\tKestrel", "row 1: .* is no title"),
        ("a.txt", "name,synonyms\nAcme,ACM", "row 1: .* is no title"),
        ("a.yaml", "- id: 1", "cannot read a .yaml file"),
    ],
)
def test_what_would_lose_or_make_up_an_entity_is_refused(tmp_path, name, text, message):
    with pytest.raises(GenelError, match=message):
        read_sources(world.write_files(tmp_path, {name: text}) / name)


@pytest.fixture(params=["built", "added"])
def namesakes(request, backbone, index, tmp_path):
    source = world.write_files(tmp_path, {"own.csv": NAMESAKES}) / "own.csv"
    build_index(source, index, backbone) if request.param == "built" else update_index(index, read_entries(source))
    return KnowledgeBase(index)


def test_an_own_entity_has_its_own_title_and_no_wikipedia_address(namesakes):
    entity = namesakes.entity("snake_case")
    assert (namesakes.title(entity), namesakes.url(entity), namesakes.is_wikipedia(entity)) == (
        "snake_case",
        None,
        False,
    )


def test_namesakes_are_told_apart_by_their_ids(genel, namesakes, model):
    kb = namesakes
    assert [kb.description(kb.entity(id)) for id in ("P1", "P2")] == ["in sales", "an engineer"]
    assert kb.title(kb.entity("paris")) == "Town"
    assert all(kb.entity(kb.reference(entity)) == entity for entity in range(len(kb)))
    assert {entity for _, entity in kb.titles_and_redirects()} == set(range(kb.built))
    assert {"P1", "P2"} <= {each["id"] for each in json.loads(genel("kb", "Paris", "--kb", kb.folder, "--json")[1])}
    asked = {"text": "Paris", "mentions": [{"start": 0, "end": 5, "candidates": ["P2"]}]}
    ((link,),) = Linker.load(model, kb.folder, threshold=0).link_documents([asked])
    assert (link.title, link.url, link.entity_id, link.description) == ("Paris", None, "P2", "an engineer")


def test_a_change_to_one_namesake_leaves_the_other(namesakes):
    with pytest.raises(GenelError, match=r"can mean several entities .*'P1', 'P2'"):
        update_index(namesakes.folder, remove=["Paris"])
    assert update_index(namesakes.folder, [entry("Paris", "Pat", id="P2")], ["P1"]) == 0
    kb = KnowledgeBase(namesakes.folder)
    assert (kb.entity("P1"), list(kb.entities_of_form("pat"))) == (None, [kb.entity("P2")])
    assert (kb.description(kb.entity("P2")), kb.description(kb.entity("Paris"))) == (
        "an engineer",
        "an engineer" if kb.own else "capital of France",
    )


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
