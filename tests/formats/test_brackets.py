import re

import pytest

from genel import Document, GenelError, Mention
from genel.formats import brackets


def test_mentions_and_plain_brackets():
    assert brackets.parse("[[A b]] in [[[C]]]") == Document("0", "A b in [C]", (Mention(0, 3), Mention(8, 9)))
    assert brackets.parse("a[b[0]]") == Document("0", "a[b[0]]", raw=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[A]] and [[B is", "not closed by ]], at character 11: '[[B is'"),
        ("[[A]] and [[B]", "not closed by ]], at character 11"),
        ("[[A and [[B]]", "not closed before the next, and mentions cannot nest, at character 1"),
        ("[[A [[B]] C]]", "cannot nest"),
        ("[[A]] [[]]", "holds no mention, at character 7"),
        ("[[ \n]]", "holds no mention"),
        ("[[A]] and [B]]", "not opened by [[, at character 13"),
        (" ", "is empty"),
        pytest.param("[[ " * 300_000, "not closed", id="many"),
    ],
)
def test_faults_are_placed(text, message):
    with pytest.raises(GenelError, match=re.escape(message)):
        brackets.parse(text)
