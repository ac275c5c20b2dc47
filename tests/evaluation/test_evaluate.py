"""`genel evaluate`: the right figures, or one line that says why there are none."""

import csv
import json

import pytest
import world

from genel import Link, LinkedDocument
from genel.formats import write_links
from genel.kb.index import KnowledgeBase
from genel.kb.titles import url_of
from trie_build.build import build_index

GOLD = [
    {"id": d.id, "text": d.text, "mentions": [{"start": m.start, "end": m.end, "title": m.title} for m in d.mentions]}
    for d in world.CORPUS
]
TITLES = [mention["title"] for record in GOLD for mention in record["mentions"]]
SUBMISSION = "id,wiki_url\n" + "".join(f'{row},"{url_of(title)}"\n' for row, title in enumerate(TITLES))


def changed(change, records=GOLD):
    return [record | {"mentions": list(filter(None, map(change, record["mentions"])))} for record in records]


def without_ids(records):
    return [{key: value for key, value in record.items() if key != "id"} for record in records]


@pytest.fixture
def evaluate(genel, kb, tmp_path):
    """Takes records, a submission's text or a file. Returns right, answered and gold mentions, or the refusal."""

    def saved(name, contents):
        if isinstance(contents, list):
            return (
                world.write_files(tmp_path, {f"{name}.jsonl": "\n".join(map(json.dumps, contents))}) / f"{name}.jsonl"
            )
        if isinstance(contents, str):
            return world.write_files(tmp_path, {f"{name}.csv": contents}) / f"{name}.csv"
        return contents

    def run(predictions, gold=GOLD, *options, kb=kb, keys=("correct", "answered", "mentions")):
        files = saved("predictions", predictions), "--gold", saved("gold", gold)
        status, printed, message = genel("evaluate", *files, "--kb", kb.folder, "--json", *options)
        if status:
            assert (status, printed, message.count("\n")) == (2, "", 1)
            return message
        return tuple(json.loads(printed)[key] for key in keys)

    return run


@pytest.mark.parametrize(
    "predictions",
    [
        GOLD[::-1],
        without_ids(GOLD[::-1]),
        [record | {"id": "same"} for record in GOLD],
        [record | {"mentions": [mention]} for record in GOLD for mention in record["mentions"]],
        changed(lambda m: {"start": m["start"], "end": m["end"], "url": url_of(m["title"])}),
        SUBMISSION,
    ],
)
def test_the_same_answers_in_another_shape(evaluate, predictions):
    assert evaluate(predictions) == evaluate(predictions, without_ids(GOLD)) == (12, 12, 12)
    assert evaluate(GOLD, predictions) == (12, 12, 12)


def test_equal_texts_go_by_their_ids(evaluate):
    gold = [GOLD[3], *changed(lambda m: m | {"title": "Paris"}, [GOLD[3] | {"id": "other"}])]
    assert evaluate(gold[::-1], gold) == evaluate(without_ids(gold), gold) == (2, 2, 2)


@pytest.mark.parametrize(
    ("predictions", "gold", "message"),
    [
        ([record | {"text": "x" * len(record["text"])} for record in GOLD], GOLD, "has another text for document 0"),
        (GOLD[1:], GOLD, "lacks document 0"),
        (changed(lambda m: m | {"end": m["end"] - 1}), GOLD, "lacks the span (0, 5), and has others"),
        (changed(lambda m: {"start": m["start"], "end": m["end"], "entity": "A"}), GOLD, "holds no answers"),
        (GOLD, changed(lambda m: {"start": m["start"], "end": m["end"]}), "holds no gold labels"),
        (SUBMISSION, GOLD[2:], "has 12 rows for 8 mentions"),
        (SUBMISSION, GOLD * 2, "lacks id 12"),
        (SUBMISSION, GOLD[::-1], "rows belong to other mentions"),
        (SUBMISSION, [*GOLD[:5], GOLD[6], GOLD[5]], "rows belong to other mentions"),
        (GOLD[::-1], SUBMISSION, "rows belong to other mentions"),
        ([{"id": "0", "output": [{"answer": "Paris"}]}], GOLD[2:], "lacks the mention 2"),
        ([{"id": "a", "output": [{"answer": "Paris"}]}], [r | {"id": "a"} for r in GOLD[2:4]], "two mentions have"),
        ([{"predictions": []}], GOLD, "do not say which texts"),
    ],
)
def test_files_that_do_not_go_together(evaluate, predictions, gold, message):
    assert message in evaluate(predictions, gold)


def test_a_table_of_tokens_that_lacks_a_column_is_no_submission(evaluate):
    tokens = "id,word,entity_tag,wiki_url\n0,Paris,B,Paris\n"
    assert "no column token" in evaluate(SUBMISSION, tokens) and "no column token" in evaluate(tokens)


def test_a_submission_may_be_wrong(evaluate):
    assert evaluate(SUBMISSION.replace("Michael_", "").replace(",_Texas", "").replace("Earth", "Paris")) == (9, 12, 12)


def test_a_name_that_is_spelled_another_way_is_not_out_of_order(evaluate):
    gold = [{"text": "N' Sync", "mentions": [{"start": 0, "end": 7, "title": "'N Sync"}]}] * 2
    assert evaluate("id,wiki_url\n0,NSYNC\n1,NSYNC\n", gold) == (0, 2, 2)


def test_only_the_rows_of_the_solution_are_scored(evaluate):
    solution = "id,wiki_url\n2,C\n1,D\n"
    assert evaluate("id,wiki_url\n0,A\n1,NIL\n2,C\n", solution) == (1, 1, 2)
    assert "lacks id 1" in evaluate("id,wiki_url\n2,C\n", solution)


@pytest.mark.parametrize("none", [None, "NOT_FOUND", "NIL", "--NME--"])
def test_not_found_is_no_entity(evaluate, none):
    records = changed(lambda m: m | {"title": none} if m["start"] else m)
    assert evaluate(records) == evaluate(changed(lambda m: None if m["start"] else m)) == (2, 2, 12)
    keys = "mentions", "gold_outside_kb", "gold_not_found", "gold_not_found_linked"
    assert evaluate(GOLD, records, keys=keys) == (2, 0, 10, 10)
    assert evaluate(records, records, keys=keys) == (2, 0, 10, 0)
    assert evaluate(GOLD, records, "--task", "end-to-end") == (2, 12, 2)


def test_kilt_with_its_text_or_only_its_ids(evaluate, tmp_path):
    links = (tuple(Link(m.start, m.end, m.title, None, 1, (), 1) for m in d.mentions) for d in world.CORPUS)
    write_links(map(LinkedDocument, world.CORPUS, links), path := tmp_path / "out.kilt.jsonl")
    lines = list(map(json.loads, path.read_text().splitlines()))
    bare = [{"id": line["id"], "output": line["output"]} for line in lines[::-1]]
    for gold in (GOLD, path):
        assert evaluate(bare, gold) == evaluate(without_ids(lines[::-1]), gold) == (12, 12, 12)
    bare[0]["output"] = [{"answer": "", "provenance": [{"wikipedia_id": "1"}]}]
    assert evaluate(bare, path) == (11, 11, 12)


def test_wikidatas_ids_need_a_kb_that_has_them(evaluate, build, backbone, tmp_path):
    gold = [{"text": GOLD[0]["text"], "labels": [{"span": [0, 5], "entity_id": "Q90"}]}]
    assert "Wikidata's ids" in evaluate(GOLD, gold, kb=build(["Paris"]))
    world.write_files(tmp_path, {"own.csv": "id,title\nQ90,Paris\nQ1,Paris\n"})
    build_index(tmp_path / "own.csv", tmp_path / "index", backbone)
    for id, right in (("Q90", 1), ("Q1", 0)):  # namesakes
        answers = changed(lambda m, id=id: m | {"entity_id": id})
        assert evaluate(answers, gold, kb=KnowledgeBase(tmp_path / "index")) == (right, 1, 1)
    assert "several entities have the title 'Paris'" in evaluate(GOLD, GOLD, kb=KnowledgeBase(tmp_path / "index"))


def test_errors_are_listed_by_kind(evaluate, tmp_path):
    def answer(word, title, *alternatives):
        ranked = [{"title": each, "score": 0.5 / (1 + place)} for place, each in enumerate(alternatives)]
        return {"start": 3 * word, "end": 3 * word + 2, "title": title, "alternatives": ranked}

    text = "=a b1 c2 d3 e4 f5 g6 h7 i8"
    labels = ["Paris", "Paris", "Paris", "Mars", None, "Paris", "Cologne"]
    gold = [{"id": "@x", "text": text, "mentions": [answer(*pair) for pair in enumerate(labels)]}]
    mentions = [
        answer(0, "Texas", "Texas"),
        answer(1, "Texas", "Texas", "Paris"),
        answer(2, None, "Paris", "Texas"),
        answer(3, None),
        answer(4, "Texas", "Texas"),
        answer(6, "Köln", "Köln"),
        answer(7, "Texas", "Texas"),
        answer(8, None),
    ]
    options = "--errors", tmp_path / "errors.csv", "--task", "end-to-end"
    assert evaluate([gold[0] | {"mentions": mentions}], gold, *options) == (1, 5, 6)
    rows = list(csv.DictReader((tmp_path / "errors.csv").read_text("utf-8-sig").splitlines()))
    assert [[row[key] for key in ("mention", "gold", "answer", "score", "kind")] for row in rows] == [
        ["'=a", "Paris", "Texas", "0.5000", "not a candidate"],
        ["b1", "Paris", "Texas", "0.5000", "outranked"],
        ["c2", "Paris", "NOT_FOUND", "0.5000", "under the threshold"],
        ["d3", "Mars", "NOT_FOUND", "", "not in the KB"],
        ["e4", "NOT_FOUND", "Texas", "0.5000", "not in the KB"],
        ["f5", "Paris", "NOT_FOUND", "", "not found"],
        ["h7", "", "Texas", "0.5000", "not in the gold"],
    ]
    assert (rows[1]["document"], rows[1]["context"]) == ("'@x", "'=a [[b1]] c2 d3 e4 f5 g6 h7 i8")
    assert rows[1]["gold_description"] == "capital of France"


def test_errors_take_the_place_of_no_input(evaluate, tmp_path):
    assert "is the input" in evaluate(SUBMISSION, GOLD, "--errors", tmp_path / "predictions.csv")
    assert "ends in .csv" in evaluate(GOLD, GOLD, "--errors", tmp_path / "errors.xlsx")
