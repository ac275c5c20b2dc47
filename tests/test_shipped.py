"""The model and the small KB in the package. The first run downloads bart-base."""

import csv
from pathlib import Path

import pytest

from genel import Linker, SenseJudge, Tagger
from genel.assets import DEFAULT_KB, DEFAULT_MODEL
from genel.formats import brackets
from genel.kb.index import KnowledgeBase
from trie_build.default_kb import build_default_kb

SAMPLE = Path(__file__).parents[1] / "examples" / "sample.csv"


@pytest.fixture(scope="module")
def linker():
    return Linker.load()


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("The projects are written in [[Python]].", ["Python (programming language)"]),
        ("[[Michael Jordan]] joined the team. [[Jordan]] scored forty.", ["Michael Jordan"] * 2),
        ("[[Jordan]] borders [[israel]] and [[SYRIA]].", ["Jordan", "Israel", "Syria"]),
        ("Exports to [[Germny]] rose.", ["Germany"]),
        ("[[Zorblax Quenty]] spoke about [[photosynthesis]].", [None, None]),
    ],
)
def test_links_by_default(linker, text, titles):
    (links,) = linker.link_documents([brackets.parse(text)])
    assert [link.title for link in links] == titles


def test_raw_text_by_default(linker):
    links = linker.link("Paris Hilton flew to Paris.")
    assert [(link.title, link.type) for link in links] == [("Paris Hilton", "PER"), ("Paris", "LOC")]


def test_the_other_models_by_default():
    text = "We grow thin films of zinc oxide by chemical vapour deposition."
    assert ("chemical vapour deposition", "Process") in [
        (text[m.start : m.end], m.type) for m in Tagger.load("keyphrases").tag(text)
    ]
    others = ("The bank raised its rates.", "They fished from the banks of the river.")
    judge = SenseJudge.load()
    assert [judge.judge("bank", "She sat on the bank of the stream.", other).same for other in others] == [False, True]


def test_the_sample_becomes_a_submission(genel, tmp_path):
    status, _, messages = genel("predict", SAMPLE, "--out", tmp_path / "submission.csv")
    assert status == 0
    assert "small built-in KB" in messages and "genel build-kb" in messages
    tokens, answers = (
        list(csv.DictReader(path.read_text().splitlines())) for path in (SAMPLE, tmp_path / "submission.csv")
    )
    assert [row["id"] for row in answers] == [row["id"] for row in tokens]
    urls = {row["token"]: answer["wiki_url"] for row, answer in zip(tokens, answers)}
    assert urls["France"] == "http://en.wikipedia.org/wiki/France"
    assert urls["Zed"] == urls["the"] == "NOT_FOUND"


def test_the_small_kb_is_the_one_that_the_model_and_the_list_make(tmp_path):
    build_default_kb(tmp_path)
    fresh, shipped = KnowledgeBase(tmp_path), KnowledgeBase(DEFAULT_KB)
    assert sorted(fresh.names) == sorted(shipped.names)
    assert list(map(fresh.title, range(len(fresh)))) == list(map(shipped.title, range(len(shipped))))


def test_the_model_is_small_enough_for_the_package():
    assert sum(path.stat().st_size for path in DEFAULT_MODEL.rglob("*") if path.is_file()) < 15e6
