import math

import marisa_trie
import pytest
import torch
import world

from genel.candidates.composing import compose_titles
from genel.candidates.lookup import Lexicon
from genel.candidates.sets import Candidate, CandidateSet
from genel.kb.index import KnowledgeBase
from genel.ranking.features import Features
from genel.ranking.features.pairs import Pairs
from genel.ranking.similarity import Similarity
from trie_build.build import build_index

OF_LIST = ("list_size", "fellow_namesakes", "fellow_extensions", "fellow_strangers")


def features_of_first(kb, text, *opinions, limited=False, anchors=None, similarity=None):
    """Each opinion is, for each reading of a mention, the generator's probability of some titles."""
    document, lexicon = world.document(text), Lexicon(kb, {}, anchors)
    lookups, compositions = lexicon.look_up(document), compose_titles(document, kb)
    candidate_sets = [
        CandidateSet(
            lookups[surface],
            limited,
            [{kb.entity(title): Candidate(p, math.log(p)) for title, p in each.items()} for each in readings],
            compositions[surface],
        )
        for surface, readings in zip(map(document.surface, document.mentions), opinions, strict=True)
    ]
    features = Features.of(Pairs([document], [candidate_sets], lexicon, similarity)).take([0])
    return {kb.title(e): dict(zip(features.groups, row)) for e, row in zip(features.entity.tolist(), features.values)}


def test_a_word_that_the_title_adds_is_looked_for_in_the_text(kb):
    pythons = {"Python (programming language)": 0.6, "Python (genus)": 0.3}
    language, genus = features_of_first(kb, "[Python|] is a genus of snakes", [pythons]).values()
    assert genus["extras_in_text"] > language["extras_in_text"] == 0
    assert genus["description_in_text"] > language["description_in_text"] == 0
    assert (language["share"], genus["share"], genus["family"]) == pytest.approx((2 / 3, 1 / 3, 0.9))


def test_anchors_count_by_letter_case_and_outside_the_kb(kb):
    rows = [("Python", "Python (programming language)", 6), ("python", "Python (genus)", 2), ("Python", "Monty", 2)]
    pythons = {"Python (programming language)": 0.6, "Python (genus)": 0.3}
    language, genus = features_of_first(kb, "[python|]", [pythons], anchors=world.anchors(rows)).values()
    assert (language["anchor_share"], genus["anchor_share"]) == pytest.approx((6 / 10.5, 2 / 10.5))
    assert (language["anchor_share_in_case"], genus["anchor_share_in_case"]) == pytest.approx((0, 2 / 2.5))
    assert genus["anchor_share_outside"] == pytest.approx(2 / 10.5)


def test_anchors_say_nothing_of_a_users_own_entity(backbone, tmp_path):
    (tmp_path / "own.csv").write_text("id,title\n1,Kestrel\n")
    build_index(tmp_path / "own.csv", tmp_path / "kb", backbone)
    kb, anchors = KnowledgeBase(tmp_path / "kb"), world.anchors([("Kestrel", "Kestrel", 9)])
    with_anchors, without = (features_of_first(kb, "[Kestrel|]", [{"Kestrel": 1}], anchors=a) for a in (anchors, None))
    assert with_anchors == without


def test_the_similarity_reads_the_context_and_not_the_mention(kb):
    words = marisa_trie.Trie(["zoo", "snake", "python"])
    vectors = torch.zeros(4, 2)
    vectors[[words["zoo"] + 1, words["snake"] + 1], 0] = vectors[words["python"] + 1, 1] = 1
    similarity = Similarity(words, vectors, torch.eye(2).repeat(2, 1, 1))
    pythons = [{"Python (programming language)": 0.6, "Python (genus)": 0.3}]
    language, genus = features_of_first(kb, "A python met the zoo's [python|]", pythons, similarity=similarity).values()
    assert genus["similar_near"] == genus["similar_far"] > language["similar_near"] == 0
    assert genus["similar_behind"] == 0 > language["similar_behind"]


def test_a_batch_with_no_mention_or_no_candidate_has_no_rows(kb):
    assert features_of_first(kb, "[Zzyzx|]", [{}]) == {}
    assert Features.of(Pairs([world.document("Nothing")], [[]], Lexicon(kb, {}))).values.size == 0


@pytest.mark.parametrize(("limited", "vote"), [(False, 0), (True, 1)])
def test_an_unlikely_title_votes_only_if_a_list_leaves_no_other(kb, limited, vote):
    opinions = [{"Michael Jordan": 0.5}], [{"Michael Jordan": 1e-4}]
    (features,) = features_of_first(kb, "[Jordan|] , or [His Airness|]", *opinions, limited=limited).values()
    assert features["other_vote"] == pytest.approx(vote, abs=0.01)


def test_a_listed_entity_is_counted_with_those_as_far_from_the_mention(kb):
    opinion = [dict.fromkeys(("Paris", "Paris, Texas", "France", "Texas", "Earth"), 0.1)]
    listed, free = (features_of_first(kb, "[Paris|]", opinion, limited=limited) for limited in (True, False))
    assert [math.exp(listed["Paris"][name]) for name in OF_LIST] == pytest.approx([5, 2, 1, 1])
    assert [math.exp(listed["Earth"][name]) for name in OF_LIST] == pytest.approx([5, 1, 1, 3])
    assert not any(features[name] for features in free.values() for name in OF_LIST)


@pytest.mark.parametrize(("corrected", "judged_as_corrected"), [(0.95, True), (0.5, True), (0.001, False)])
def test_a_typo_that_the_generator_sees_through_is_judged_as_corrected(kb, corrected, judged_as_corrected):
    readings = [{"Michael Jordan": 0.9}, {"Michael Jordan": corrected}]
    (features,) = features_of_first(kb, "[Micheal Jordan|] won", readings).values()
    assert features["corrected"] == features["same_title"] == judged_as_corrected


@pytest.mark.parametrize(("surname", "is_word"), [("Walsh", True), ("Wlesh", False)])
def test_a_correction_says_whether_it_replaces_a_real_word(build, surname, is_word):
    kb, readings = build(["Jennifer Welsh", "Joe Walsh"]), [{"Jennifer Welsh": 0.2}, {"Jennifer Welsh": 0.9}]
    similarity = Similarity(marisa_trie.Trie(["walsh"]), torch.zeros(2, 2), torch.zeros(2, 2, 2))
    (features,) = features_of_first(kb, f"[Jennifer {surname}|]", readings, similarity=similarity).values()
    assert features["typo_is_word"] == (features["typo_titles"] > 0) == is_word


def test_a_number_that_the_title_lacks_counts_though_the_names_fold_alike(build):
    opinion = [{"Orrery 2.1": 0.5, "Orrery 21.0": 0.5}]
    other, same = features_of_first(build([*opinion[0]]), "[Orrery 21|]", opinion).values()
    assert (other["title_form"], other["number_lacking"], same["number_lacking"]) == (1, 1, 0)


def test_a_kb_is_smaller_without_its_hidden_entities(kb):
    whole, part = (
        features_of_first(each, "[Paris|]", [{"Paris": 1}]) for each in (kb, kb.without([kb.entity("Texas")]))
    )
    assert 0 < whole["Paris"]["small_kb"] < part["Paris"]["small_kb"] <= 1
