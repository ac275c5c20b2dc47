import csv
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pyarrow as pa
import pytest
import torch
import world
from transformers import BertConfig, BertForSequenceClassification, BertModel, BertTokenizer

from genel import Document, GenelError, Linker, Mention
from genel.assets import BASELINE_NAMES
from genel.baselines import bm25, vectors
from genel.baselines.encoders import Encoders
from genel.candidates.anchors import ANCHORS_FILE, SCHEMA, write_anchors
from genel.comparison import disagreements
from genel.comparison.plots import draw
from genel.model.saved import SavedModel
from genel.training.recipe import Recipe
from genel.training.tasks.baselines import train


@pytest.fixture(scope="module")
def linker(tmp_path_factory, model):
    """The tiny model, with anchors."""
    folder = shutil.copytree(model, tmp_path_factory.mktemp("linker") / "model")
    table = pa.table({"name": ["City of Light"] * 2, "title": ["Paris", "Texas"], "count": [50, 1]}, SCHEMA)
    write_anchors(table, SavedModel(folder).files / ANCHORS_FILE)
    return folder


@pytest.fixture(scope="module")
def baselines(tmp_path_factory, recipe, corpus, kb, linker):
    folder = tmp_path_factory.mktemp("baselines")
    words = sorted({*" ".join(world.SENTENCES).lower().replace("|", " ").replace("[", "").replace("]", "").split()})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    torch.manual_seed(0)
    for name, kind in (("backbone", BertModel), ("reranker", BertForSequenceClassification)):
        kind(BertConfig(vocab_size=len(tokens), num_labels=1, initializer_range=0.2, **sizes)).save_pretrained(
            folder / name
        )
        BertTokenizer(vocab={token: id for id, token in enumerate(tokens)}).save_pretrained(folder / name)
    update = {name: str(folder / name) for name in ("backbone", "reranker")}
    update |= {"task": "baselines", "lora_rank": 8, "epochs": 12}
    train(recipe.model_copy(update=update), corpus, kb, folder / "model", linker=linker)
    return folder / "model"


def best(linker, marked):
    return [link.title for link in next(linker.link_documents([world.document(marked)]))]


@pytest.mark.parametrize("system", [*BASELINE_NAMES, "bm25+generator"])
@pytest.mark.parametrize("ranker", [True, False])
def test_each_system_links_and_keeps_to_a_list(baselines, model, kb, system, ranker):
    linker = Linker.load(model, kb.folder, system=system, baselines=baselines, ranker=ranker, threshold=0)
    assert best(linker, world.SENTENCES[6]) == ["Bora Bora", "Earth"]
    listed = [Document("0", "Paris", (Mention(0, 5, candidates=own),)) for own in (("Gaul",), ())]
    assert [links[0].title for links in linker.link_documents(listed)] == ["France", None]
    assert linker.link("nothing", []) == []


def test_what_each_simple_baseline_goes_by(baselines, model, build):
    rows = "1,Georgia (country),Caucasus,1\n2,Georgia (state),peaches,1\n3,Atlanta,,5\n"
    kb = build(
        {
            "wiki_items.csv": "item_id,wikipedia_title,en_description,popularity\n" + rows,
            "statements.csv": "source_item_id,target_item_id\n2,3\n",
        }
    )
    answers = {
        system: best(
            Linker.load(model, kb.folder, system=system, baselines=baselines, ranker=False, threshold=0),
            "[Georgia|x] sends peaches to [Atlanta|x]",
        )[0]
        for system in ("prior", "graph", "bm25")
    }
    assert answers == {"prior": "Georgia (country)", "graph": "Georgia (state)", "bm25": "Georgia (state)"}


@pytest.mark.parametrize("system", BASELINE_NAMES)
def test_each_baseline_has_the_linkers_anchors(baselines, linker, kb, system):
    system = Linker.load(linker, kb.folder, system=system, baselines=baselines, popular=1, top_k=20)
    (link,) = system.link("City of Light", [(0, 13)])
    assert system.candidate_source.lexicon.read("City of Light").usual == [kb.entity("Paris")]
    assert "Paris" in [each.title for each in link.alternatives]


def test_a_refit_keeps_the_encoders(baselines, model, corpus, kb, tmp_path):
    earlier = SavedModel(baselines, "baselines")
    train(Recipe(**earlier.manifest["recipe"]), corpus, kb, tmp_path, start_from=baselines, linker=model)
    manifest = SavedModel(tmp_path, "baselines").manifest
    assert manifest["weights_sha256"] == manifest["data"]["from"] == earlier.manifest["weights_sha256"]
    assert (earlier.manifest["anchors"], manifest["anchors"]) == (True, False)


def test_summed_postings_equal_bm25s_own_scores(kb):
    import bm25s

    theirs = bm25s.BM25()
    theirs.index([[""], *(list(bm25._terms(text)) for _, text in bm25._names(kb))], show_progress=False)
    texts, scores = bm25._Index(kb, "names", bm25._names).search(["new", "paris", "jordan"])
    expected = theirs.get_scores(["new", "paris", "jordan"])
    assert texts.tolist() == expected.nonzero()[0].tolist()
    assert scores == pytest.approx(expected[texts])


def test_embedding_goes_on_after_a_kill(baselines, model, kb, monkeypatch):
    embed, batches = Encoders.embed, []

    def embed_or_die(encoders, texts):
        batches.append(texts)
        if len(batches) == 3:
            raise KeyboardInterrupt
        return embed(encoders, texts)

    monkeypatch.setattr(vectors, "_SHARD", 2)
    monkeypatch.setattr(Encoders, "embed", embed_or_die)
    with pytest.raises(KeyboardInterrupt):
        Linker.load(model, kb.folder, system="dense", baselines=baselines, popular=6)
    linker = Linker.load(model, kb.folder, system="dense", baselines=baselines, popular=6)
    assert batches[3] == batches[2] and len(batches) == 5
    documents = [world.document("[Paris|Paris] [x|Null] [NaN|NaN] [y|Mars]")]
    assert linker.baseline.facts(documents)["gold_within_reach"] == 0.5


def test_all_but_one_wait_for_an_index_that_is_being_built(baselines, model, build, capsys):
    kb = build(["Paris", "Waiting"])
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: Linker.load(model, kb.folder, system="bm25", baselines=baselines), range(3)))
    assert capsys.readouterr().err.count("index of the names") == 1


@pytest.fixture
def compared(genel, baselines, model, kb, tmp_path, monkeypatch):
    monkeypatch.setattr(disagreements, "_SHOWN", 5)
    gold = [*world.CORPUS, world.document("<script>alert(1)</script> [Mars|Mars] <img src=x>", "=<b>")]
    world.write_jsonl(tmp_path / "gold.jsonl", gold)
    theirs = [replace(d, mentions=(replace(d.mentions[0], title="Gaul"), *d.mentions[1:])) for d in gold]
    world.write_jsonl(tmp_path / "theirs.jsonl", theirs)
    options = "--kb", kb.folder, "--model", model, "--baselines", baselines, "--threshold", 0, "--out", tmp_path / "out"
    systems = "--system", "prior", "--predictions", f"<i>$x$={tmp_path / 'theirs.jsonl'}"
    status, printed, messages = genel("compare", tmp_path / "gold.jsonl", *options, *systems)
    assert status == 0, messages
    assert "The two most accurate: generator " in messages
    return printed


def test_the_report(compared, tmp_path, request):
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    systems = {system["name"]: system for system in results["systems"]}
    assert list(systems) == ["generator", "generator, no ranker", "prior", "prior, no ranker", "<i>$x$"]
    assert all(name in compared for name in systems)
    assert (results["gold"]["mentions"], results["gold"]["outside_kb"], results["gold"]["slices"]["unseen"]) == (
        13,
        1,
        1,
    )
    ours, theirs = systems["generator"], systems["<i>$x$"]
    assert (ours["accuracy"]["value"], ours["macro_f1"]["value"], ours["slices"]["seen"]) == (12 / 13, 7 / 8, 1)
    assert (theirs["micro_f1"]["value"], theirs["against_generator"]["difference"]["value"]) == (5 / 13, -7 / 13)
    assert theirs["against_generator"]["p"] < 0.05
    assert min(ours["cost"].values()) > 0

    with (tmp_path / "out" / "disagreements.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == results["disagreements"]["mentions"] > 5
    assert [rows[-1][key] for key in ("document", "gold", "<i>$x$")] == ["'=<b>", "Mars", "France"]

    page = request.getfixturevalue("browser").new_page()
    page.goto((tmp_path / "out" / "report.html").as_uri())
    assert "<script>alert(1)</script> Mars <img src=x>" in page.text_content("body")
    assert (page.locator("script, img").count(), page.locator("svg").count()) == (0, 3)
    assert "shows a sample of 5" in " ".join(page.text_content("body").split())
    assert page.locator(".wide tbody tr").first.locator("td").first.get_attribute("class") == "best"
    assert (page.locator(".case:visible").count(), page.locator(".verdict:visible").count()) == (5, 0)
    for choice, name in zip(page.locator("select").all(), ("<i>$x$", "generator")):
        choice.select_option(label=name)
    assert page.text_content(".verdict:visible").startswith(
        "generator leads <i>$x$ by 53.8 points, which is significant"
    )
    assert page.locator(".case tr:visible").count() == 2 * page.locator(".case:visible").count() > 0
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("speeds", [(352, 359), (0.3, 0.4), (40, 4000)])
def test_the_speed_axis_has_plain_numbers(speeds):
    common = {"accuracy": {"value": 0.9, "interval": [0.8, 1]}, "precision_recall": [], "reliability": []}
    plot = draw([{"name": "a", "cost": {"mentions_per_second": speed}, **common} for speed in speeds])["speed"]
    ticks = re.findall(r"<text[^>]*>([^<]*)", plot[: plot.index("Mentions a second")])[:-1]
    assert len(ticks) > 1 and all(re.fullmatch(r"[\d,.]+", tick) for tick in ticks) and len(set(ticks)) == len(ticks)


def test_another_systems_answers_limit_the_generator(genel, model, kb, corpus, tmp_path):
    theirs = [replace(d, mentions=tuple(replace(m, title="Gaul") for m in d.mentions)) for d in world.CORPUS]
    options = "--kb", kb.folder, "--model", model, "--threshold", 0, "--out", "-", "--candidates"
    printed = genel("predict", corpus, *options, world.write_jsonl(tmp_path / "theirs.jsonl", theirs))[1]
    assert {m["title"] for line in printed.splitlines() for m in json.loads(line)["mentions"]} == {"France"}
    assert (
        "lacks document 1"
        in genel("predict", corpus, *options, world.write_jsonl(tmp_path / "one.jsonl", theirs[:1]))[2]
    )


def test_refusals(genel, baselines, model, corpus, kb, tmp_path):
    with pytest.raises(GenelError, match="no system 'blink'"):
        Linker.load(model, kb.folder, system="blink", baselines=baselines)
    shutil.copy(corpus, tmp_path / "results.json")
    assert "genel did not make it" in genel("compare", corpus, "--out", tmp_path)[2]
