import math

import pytest
import world

from genel.candidates.composing import compose_titles
from genel.candidates.lookup import Lexicon
from genel.candidates.sets import Candidate, CandidateSet
from genel.ranking.evidence import FEATURES, OF_LIST, FeatureExtractor


def evidence_for_first(kb, text, *opinions, limited=False):
    """Each opinion is, for each reading of a mention, the generator's probability of some titles."""
    document, lexicon = world.document(text), Lexicon(kb, {})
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
    first = FeatureExtractor(lexicon).gather(candidate_sets)[0]
    return {kb.title(entity): dict(zip(FEATURES, row)) for entity, row in zip(first.entities, first.features)}


def test_a_topic_agrees_with_the_text_by_the_roots_of_its_words(kb):
    pythons = {"Python (programming language)": 0.6, "Python (genus)": 0.3}
    language, genus = evidence_for_first(kb, "[Python|] , said the programmer", [pythons]).values()
    assert language["topic_in_text"] > genus["topic_in_text"] == 0
    assert language["topic_behind"] == 0 > genus["topic_behind"]


def test_a_topic_agrees_with_other_links_and_not_with_its_own(kb):
    parises = {"Paris": 0.9, "Paris, Texas": 0.05}
    france, texas = evidence_for_first(kb, "[Paris|] or [NYC|]", [parises], [{"New York City": 0.9}]).values()
    assert texas["topic_shared"] > france["topic_shared"] == 0


@pytest.mark.parametrize(("limited", "vote"), [(False, 0), (True, 1)])
def test_an_unlikely_title_votes_only_if_a_list_leaves_no_other(kb, limited, vote):
    opinions = [{"Michael Jordan": 0.5}], [{"Michael Jordan": 1e-4}]
    (features,) = evidence_for_first(kb, "[Jordan|] , or [His Airness|]", *opinions, limited=limited).values()
    assert features["other_vote"] == pytest.approx(vote, abs=0.01)


def test_a_listed_entity_is_counted_with_those_as_far_from_the_mention(kb):
    opinion = [dict.fromkeys(("Paris", "Paris, Texas", "France", "Texas", "Earth"), 0.1)]
    listed, free = (evidence_for_first(kb, "[Paris|]", opinion, limited=limited) for limited in (True, False))
    assert [math.exp(listed["Paris"][name]) for name in OF_LIST] == pytest.approx([5, 2, 1, 1])
    assert [math.exp(listed["Earth"][name]) for name in OF_LIST] == pytest.approx([5, 1, 1, 3])
    assert not any(features[name] for features in free.values() for name in OF_LIST)


@pytest.mark.parametrize(("mended", "judged_as_mended"), [(0.95, True), (0.5, True), (0.001, False)])
def test_a_typo_that_the_generator_sees_through_is_judged_as_mended(kb, mended, judged_as_mended):
    readings = [{"Michael Jordan": 0.9}, {"Michael Jordan": mended}]
    (features,) = evidence_for_first(kb, "[Micheal Jordan|] won", readings).values()
    assert features["mended"] == features["same_title"] == judged_as_mended
