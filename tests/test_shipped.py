"""The model and the built-in KB. The first run downloads bart-base."""

import csv
from pathlib import Path

import pytest

from genel import Linker, SenseJudge, Tagger
from genel.assets import DEFAULT_MODEL
from genel.formats import brackets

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
        ("[[Zorblax Quenty]] spoke about [[photosynthesis]].", [None, "Photosynthesis"]),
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
    assert "built-in KB" in messages and "genel build-kb" in messages
    tokens, answers = (
        list(csv.DictReader(path.read_text().splitlines())) for path in (SAMPLE, tmp_path / "submission.csv")
    )
    assert [row["id"] for row in answers] == [row["id"] for row in tokens]
    urls = {row["token"]: answer["wiki_url"] for row, answer in zip(tokens, answers)}
    assert urls["France"] == "http://en.wikipedia.org/wiki/France"
    assert urls["Zed"] == urls["the"] == "NOT_FOUND"


def test_the_built_in_kb_is_built_once_from_the_label_set(linker, capsys):
    kb = Linker.load().kb
    assert kb.files == linker.kb.files and "Building" not in capsys.readouterr().err
    assert len(kb) > 800_000 and "basketball" in kb.description(kb.entity("LeBron James"))


def test_the_package_is_small_enough_for_a_wheel():
    assert sum(path.stat().st_size for path in DEFAULT_MODEL.parent.rglob("*") if path.is_file()) < 90e6
