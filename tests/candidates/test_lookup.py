from random import Random

import marisa_trie
import pytest
import world
from hypothesis import given
from hypothesis import strategies as st

from genel.candidates.lookup import Lexicon
from genel.candidates.sets import Planner, empty_sets
from genel.candidates.spelling import inflections, near_forms, respell
from genel.kb.titles import fold
from genel.training.augment.noise import typo


def one_edit_apart(a, b):
    while a and b and a[0] == b[0]:
        a, b = a[1:], b[1:]
    return a != b and (a[1:] in (b, b[1:]) or a == b[1:] or a[1::-1] + a[2:] == b)


@given(st.text("abc", min_size=4, max_size=5), st.sets(st.text("abc", min_size=3, max_size=6), min_size=30))
def test_near_forms_equal_comparing_with_every_form(form, forms):
    assert (
        near_forms(form, marisa_trie.Trie(forms))
        == near_forms(form, forms)
        == sorted(other for other in forms if one_edit_apart(form, other))
    )


@given(st.sampled_from(["Bora Bora", "GERMANY", "gunboat", "Jean-Luc Picard"]), st.integers())
def test_respelling_undoes_a_typo(name, seed):
    assert fold(respell(typo(name, Random(seed)), fold(name))) == fold(name)


@pytest.mark.parametrize(("surface", "form"), [("cities", "city"), ("the Hague", "hague"), ("Acme Corp.", "acme")])
def test_inflections(surface, form):
    assert form in inflections(surface)


def test_short_names_lean_on_longer_ones_even_with_typos(kb):
    document = world.document("[Jordna|] met [Micheal Jordan|] in [NYC|] , or [New York City|] , not [Texas|] .")
    lookups = Lexicon(kb, {}).look_up(document)
    assert [reading.surface for reading in lookups["Micheal Jordan"].readings] == ["Micheal Jordan", "Michael Jordan"]
    assert list(lookups["Jordna"].longer) == ["Micheal Jordan"]
    assert list(lookups["NYC"].longer) == ["New York City"]
    assert (len(lookups["Texas"].readings), lookups["Texas"].longer) == (1, {})


def test_the_text_around_the_mentions_suggests_entities(kb):
    lookups = Lexicon(kb, {}).look_up(world.document("Coach Michael Jordan spoke. [Jordan|] likes [Paris|] and Texas."))
    assert list(lookups["Jordan"].longer) == ["Michael Jordan"]
    assert lookups["Paris"].fitting == [kb.entity("Paris, Texas")]


@pytest.mark.parametrize(
    ("text", "longer"),
    [
        ("The [Council on Anglo-Irish Ties|] met. [CAIT|] agreed.", ["Council on Anglo-Irish Ties"]),
        ("We saw the big apple (BAp) at night. [BAp|] is loud.", ["big apple"]),
        ("[Bora Bora Airways|] ( BORAIR ) flew. [BORAIR|] landed.", ["Bora Bora Airways"]),
        ("[Michael Jordan|] (USA) won for the [USA|].", []),
    ],
)
def test_an_acronym_leans_on_the_name_that_spells_it_out(kb, text, longer):
    document = world.document(text)
    assert list(Lexicon(kb, {}).look_up(document)[document.surface(document.mentions[-1])].longer) == longer


@pytest.mark.parametrize(
    ("surface", "form", "corrected"),
    [("Pete Pan", "peterpan", "Peter Pan"), ("CAIR", "cairo", None), ("Henry I", "henry", None)],
)
def test_respelling_keeps_spaces_acronyms_and_initials(surface, form, corrected):
    assert respell(surface, form) == corrected


@pytest.mark.parametrize(("surface", "spellings"), [("Soria", ["Soria"]), ("Syira", ["Syira", "Syria"])])
def test_an_obscure_title_is_no_typo_for_a_famous_one(build, surface, spellings):
    rows = "".join(f"{number},Place {number},1\n" for number in range(3, 30))
    kb = build({"wiki_items.csv": f"item_id,wikipedia_title,popularity\n1,Syria,9000000\n2,Soria,1\n{rows}"})
    lookup = Lexicon(kb, {}).look_up(world.document(f"She was born in [{surface}|] ."))[surface]
    assert [reading.surface for reading in lookup.readings] == spellings


@pytest.mark.parametrize(("count", "spellings"), [(1, ["Texes", "Texas"]), (2, ["Texes"])])
def test_a_name_that_editors_use_is_no_typo(kb, count, spellings):
    lexicon = Lexicon(kb, {}, world.anchors([("Texes", "Earth", count)]))
    assert [reading.surface for reading in lexicon.look_up(world.document("[Texes|]"))["Texes"].readings] == spellings


@pytest.fixture(scope="module")
def own(build):
    titles = "Orrery|Orrery 2.0|Orrery 2.1|Orrery 3.0 Pro|Apollo 10|Quillon X200|Katherine Oduya|Robert Lindqvist"
    swaps = [("Bob Hale", "Robert Hale", 1), ("Robert Dole", "Bob Dole", 1), ("Jim Lund", "Robert Lund", 1)]
    return Lexicon(build([*titles.split("|"), "Jonas Berg", "Joanna Berg", "David Kimball"]), {}, world.anchors(swaps))


@pytest.mark.parametrize(
    ("surface", "meant"),
    [
        ("Orrery v2.1", "Orrery 2.1"),
        ("Orrery version 2", "Orrery 2.0"),
        ("orrery 3 pro", "orrery 3.0 pro"),
        ("Orrery 2.1.0", "Orrery 2.1"),
        ("Bob Lindqvist", "Robert Lindqvist"),
        ("Kate Oduya", "Katherine Oduya"),
        ("Kathy Oduya", "Katherine Oduya"),
        ("K. Oduya", "Katherine Oduya"),
        ("Oduya, Katherine", "Katherine Oduya"),
        ("Orreries", "Orrery"),
        ("Orrery GmbH & Co.", "Orrery"),
        ("Orrery 2.2", None),
        ("Orrery 2.11", None),
        ("Apollo 1", None),
        ("Quillon Y200", None),
        ("Jim Lindqvist", None),
        ("Pam Oduya", None),
        ("J. Berg", None),
        ("David Kim", None),
    ],
)
def test_a_name_is_reworded_only_to_the_same_name(own, surface, meant):
    lookup = own.look_up(world.document(f"[{surface}|]"))[surface]
    assert [reading.surface for reading in lookup.readings[1:]] == ([meant] if meant else [])


def test_an_unknown_name_gets_the_bearer_of_its_rare_surname_as_a_candidate(own):
    (candidate_set,) = empty_sets(world.document("[Ms Oduya|]"), own)
    plan = Planner(own.kb).plan(candidate_set.lookup.readings[0], candidate_set, None)
    assert plan.entities == [own.kb.entity("Katherine Oduya")]
