import json
import shutil

import pytest
import world

from trie_build.build import build_index

TOKENS = """\
id,token,entity_tag,full_mention,wiki_url
0,-DOCSTART- (1 Paris),,,
1,Paris,B,Paris,?
2,is,,,
3,the,,,
4,capital,,,
5,of,,,
6,France,B,France,?
7,.,,,
"""


@pytest.mark.parametrize("out", ["out.csv", "out.jsonl"])
def test_from_tables_to_a_score(genel, backbone, model, tmp_path, out):
    tables = world.write_files(tmp_path / "tables", world.TABLES)
    world.write_files(tmp_path, {"test.csv": TOKENS, "solution.csv": "id,wiki_url\n1,Texas\n6,Gaul\n"})
    kb = ("--kb", tmp_path / "kb")
    assert genel("build-kb", tables, "--out", kb[1], "--tokenizer", backbone)[0] == 0
    assert genel("predict", tmp_path / "test.csv", *kb, "--model", model, "--out", tmp_path / out)[0] == 0
    status, printed, _ = genel("evaluate", tmp_path / out, "--gold", tmp_path / "solution.csv", *kb)
    assert status == 0
    assert "F1        0.5000\n1 right of 2 answered of 2 mentions" in printed


@pytest.mark.parametrize("out", ["out.csv", "out.jsonl"])
def test_json_lines_in(genel, model, kb, corpus, tmp_path, out):
    genel("predict", corpus, "--kb", kb.folder, "--model", model, "--out", tmp_path / out, "--threshold", 0)
    assert json.loads(genel("evaluate", tmp_path / out, "--gold", corpus, "--kb", kb.folder, "--json")[1])["f1"] == 1


def test_link_prints_a_table_or_json(genel, model, kb):
    arguments = "link", "The zoo fed its [[python]] a rat .", "--kb", kb.folder, "--model", model, "--threshold", 0
    assert "http://en.wikipedia.org/wiki/Python_(genus)" in genel(*arguments)[1]
    (mention,) = json.loads(genel(*arguments, "--json")[1])["mentions"]
    assert set(mention) == {"start", "end", "title", "url", "score", "beam_score", "alternatives", "description"}
    assert (mention["start"], mention["end"], mention["title"]) == (16, 22, "Python (genus)")


@pytest.fixture
def refusal(genel, model, kb, tmp_path):
    """Runs `predict`, checks that it is refused in one line with nothing written, and returns the line."""

    def run(name="test.csv", text=TOKENS, index=kb.folder, out="out.csv"):
        folder = world.write_files(tmp_path / "job", {name: text})
        status, printed, message = genel(
            "predict", folder / name, "--kb", index, "--model", model, "--out", folder / out
        )
        assert (status, printed, message.count("\n")) == (2, "", 1)
        assert {path.name: path.read_text() for path in folder.iterdir()} == {name: text}
        return message

    return run


def test_a_refused_build_leaves_nothing(genel, tmp_path):
    tables = world.write_files(tmp_path / "tables", {"wiki_items.csv": "item_id,title\n1,A\n"})
    status, _, messages = genel("build-kb", tables, "--out", tmp_path / "kb")
    assert (status, messages.count("\n")) == (2, 1)
    assert not (tmp_path / "kb").exists()


def test_a_missing_column(refusal):
    assert "test.csv, row 1: no column wiki_url" in refusal(text=TOKENS.replace("wiki_url", "link"))


def test_a_span_outside_the_text(refusal):
    lines = '{"text": "a", "mentions": []}\n{"text": "a", "mentions": [{"start": 0, "end": 5}]}\n'
    assert "in.jsonl, row 2: span (0, 5) lies outside" in refusal("in.jsonl", lines)


def test_outputs_that_cannot_be_written(refusal):
    assert "is the input" in refusal(out="test.csv")
    assert "must end in .jsonl, .csv" in refusal(out="out.xlsx")


def test_a_folder_that_is_no_index(refusal, model):
    assert "holds no finished genel index" in refusal(index=model)


def test_a_truncated_index(refusal, kb, tmp_path):
    index = shutil.copytree(kb.folder, tmp_path / "index")
    path = next(index.glob("*/token.npy"))
    path.write_bytes(path.read_bytes()[:-2])
    assert "token.npy: missing or truncated" in refusal(index=index)


def test_an_index_of_a_later_version(refusal, kb, tmp_path):
    index = shutil.copytree(kb.folder, tmp_path / "index")
    (index / "genel-index.json").write_text(json.dumps(kb.manifest | {"version": 99}))
    assert "upgrade genel" in refusal(index=index)


def test_an_index_for_another_tokenizer(refusal, tmp_path):
    other = world.write_backbone(tmp_path / "other", vocabulary_size=300)
    build_index(world.write_files(tmp_path / "tables", world.TABLES), tmp_path / "index", other)
    assert "built for the tokenizer of" in refusal(index=tmp_path / "index")
