"""spaCy, pandas, datasets, standard input and output, and saving a model."""

import io
import json
import sys

import pandas as pd
import pytest
import spacy
import world
from datasets import Dataset

from genel import GenelError, Linker

TITLES = [[mention.title for mention in document.mentions] for document in world.CORPUS]
RECORDS = [{"text": d.text, "mentions": [{"start": m.start, "end": m.end} for m in d.mentions]} for d in world.CORPUS]


@pytest.fixture(scope="module")
def linker(model, kb, tagger):
    return Linker.load(model, kb.folder, tagger=tagger, threshold=0)


def test_spacy_finds_the_component_and_batches(model, kb, tmp_path, monkeypatch):
    nlp = spacy.blank("en")
    names = {"Paris": "GPE", "France": "GPE", "Texas": "GPE", "forty": "CARDINAL"}
    nlp.add_pipe("entity_ruler").add_patterns([{"label": label, "pattern": name} for name, label in names.items()])
    nlp.add_pipe("genel", config={"model": str(model), "kb": str(kb.folder), "threshold": 0})
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    candidate_source, calls = nlp.get_pipe("genel").linker.candidate_source, []
    monkeypatch.setattr(
        candidate_source,
        "find_candidates",
        lambda chunk, run=candidate_source.find_candidates: (calls.append(chunk), run(chunk))[1],
    )
    docs = list(nlp.pipe(document.text for document in world.CORPUS[:5]))
    assert [[entity.kb_id_ for entity in doc.ents] for doc in docs] == [*TITLES[:2], [], [], [""]]
    assert len(calls) == 1
    assert nlp(world.CORPUS[0].text).ents[1]._.link["url"] == "http://en.wikipedia.org/wiki/France"


@pytest.mark.parametrize("columns", [["text"], ["text", "mentions"]])
def test_tables_with_a_document_in_each_row(linker, columns):
    frame = pd.DataFrame(RECORDS, index=[9] * len(RECORDS))[columns]
    for table in (frame, Dataset.from_pandas(frame, preserve_index=False)):
        assert [[link["title"] for link in links] for links in linker.link_table(table)["links"]] == TITLES
    assert list(frame) == columns
    assert list(linker.link_table(frame[:0])) == [*columns, "links"]


def test_tables_with_a_mention_in_each_row(linker):
    rows = [{"Text": record["text"], "gold": "x", **mention} for record in RECORDS for mention in record["mentions"]]
    titles = [title for own in TITLES for title in own]
    assert list(linker.link_table(pd.DataFrame(rows))["link_title"]) == titles
    assert list(linker.link_table(Dataset.from_list(rows).select([3, 2]))["link_title"]) == titles[3:1:-1]


def test_tables_that_are_refused(linker):
    for columns, message in [({"body": ["a"]}, "no column text"), ({"text": ["a"], "links": [1]}, "already has")]:
        with pytest.raises(GenelError, match=message):
            linker.link_table(pd.DataFrame(columns))
    with pytest.raises(GenelError, match="link_table"):
        list(linker.link_documents(pd.DataFrame(RECORDS)))


def test_standard_input_and_output(genel, model, kb, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(map(json.dumps, RECORDS)).encode())))
    _, printed, _ = genel("predict", "-", "--out", "-", "--kb", kb.folder, "--model", model, "--threshold", 0)
    assert [[m["title"] for m in json.loads(line)["mentions"]] for line in printed.splitlines()] == TITLES


def test_a_model_goes_to_a_folder_and_to_a_repository(linker, kb, tmp_path, monkeypatch):
    from huggingface_hub.utils import filter_repo_objects

    repositories = {}

    def files_of(folder, patterns):
        names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
        return filter_repo_objects(names, allow_patterns=patterns)

    def upload(_, repo_id, folder_path, allow_patterns, delete_patterns):
        repositories[repo_id] = {
            name: (folder_path / name).read_bytes() for name in files_of(folder_path, allow_patterns)
        }

    def download(repo_id, allow_patterns):
        for name in filter_repo_objects(repositories[repo_id], allow_patterns=allow_patterns):
            (path := tmp_path / "snapshot" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(repositories[repo_id][name])
        return tmp_path / "snapshot"

    monkeypatch.setattr("huggingface_hub.HfApi.create_repo", lambda *_, private, exist_ok: None, raising=True)
    monkeypatch.setattr("huggingface_hub.HfApi.upload_folder", upload)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    expected = list(linker.link_documents(RECORDS))
    for place in (tmp_path / "copy", "hf://owner/name"):
        linker.save(place)
        assert list(Linker.load(place, kb.folder, threshold=0).link_documents(RECORDS)) == expected
