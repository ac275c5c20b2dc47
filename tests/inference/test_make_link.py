from genel.documents import Mention
from genel.inference.links import make_link
from genel.kb.index import KnowledgeBase
from trie_build.build import build_index


def answer(kb, scores):
    link = make_link(kb, 0, 5, Mention(0, 6), {kb.entity(title): score for title, score in scores.items()}, {})
    return link.title, [each.title for each in link.alternatives]


def test_a_disambiguation_page_is_never_the_answer(kb):
    assert answer(kb, {"Python": 0.8, "Python (genus)": 0.1}) == ("Python (genus)", ["Python (genus)"])
    assert answer(kb, {"Python": 0.8}) == (None, [])


def test_a_users_own_entity_is_an_answer_however_it_is_described(backbone, tmp_path):
    (tmp_path / "own.csv").write_text("id,title,description\n1,last_name,family name\n")
    build_index(tmp_path / "own.csv", tmp_path / "kb", backbone)
    assert answer(KnowledgeBase(tmp_path / "kb"), {"1": 0.8})[0] == "last_name"
