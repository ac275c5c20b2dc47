import pytest
import spacy
from spacy.tokens.underscore import Underscore

from genel import GenelError


def test_another_librarys_extension_is_left_alone(monkeypatch):
    monkeypatch.setattr(Underscore, "span_extensions", {})
    monkeypatch.setattr("genel.linker.Linker.load", lambda *_, **__: None)
    nlp = spacy.blank("en")
    spacy.tokens.Span.set_extension("link", getter=lambda _: "theirs")
    with pytest.raises(GenelError, match=r"other code uses Span\._\.link"):
        nlp.add_pipe("genel")
    nlp.add_pipe("genel", config={"extension": "entity"})
    span = nlp.make_doc("Paris")[:]
    assert (span._.link, span._.entity) == ("theirs", None)
