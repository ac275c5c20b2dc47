"""A kill or a full disk leaves earlier files whole, and the next run succeeds."""

import multiprocessing
import os
import resource
import shutil
import signal
import sys
from pathlib import Path

import pytest
import torch
import world
import yaml

from genel import GenelError, Linker
from genel.cli import main
from genel.kb.index import KnowledgeBase
from genel.model.saved import SavedModel
from genel.storage.store import Store

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


def kill():
    """At the last moment: all is written, and about to take the place of what was there."""
    replace = Path.replace
    Path.replace = lambda self, target: (
        os.kill(os.getpid(), signal.SIGKILL) if target.name in KILLED_AT else replace(self, target)
    )


def fill_disk():
    """No file may grow past 300 bytes."""
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))


KILLED_AT = ("genel-index.json", "genel-model.json", "out.jsonl")


@pytest.fixture
def commands(backbone, model, kb, corpus, recipe, tmp_path):
    index, trained = (
        shutil.copytree(source, tmp_path / name) for source, name in ((kb.folder, "kb"), (model, "model"))
    )
    files = {
        "own.csv": "id,title\n1,Mars\n",
        "out.jsonl": "earlier",
        "recipe.yaml": yaml.safe_dump(recipe.stored() | {"epochs": 1}),
    }
    world.write_files(tmp_path, files)
    Linker.load(trained, index)  # fills the cache
    return {
        "build": ("build-kb", tmp_path / "own.csv", "--out", index, "--tokenizer", backbone),
        "update": ("kb", "--kb", index, "--add", tmp_path / "own.csv", "--remove", "Paris"),
        "train": ("train", tmp_path / "recipe.yaml", "--data", corpus, "--kb", index, "--out", trained),
        "predict": ("predict", corpus, "--kb", index, "--model", trained, "--out", tmp_path / "out.jsonl"),
    }


@pytest.mark.parametrize("name", ["build", "update", "train", "predict"])
@pytest.mark.parametrize(("fault", "status"), [(kill, -signal.SIGKILL), (fill_disk, 2)], ids=["kill", "full disk"])
def test_a_fault_loses_nothing(genel, commands, tmp_path, name, fault, status):
    def state():
        saved = SavedModel(tmp_path / "model")
        assert saved.weights()
        return KnowledgeBase(tmp_path / "kb").manifest, saved.manifest, (tmp_path / "out.jsonl").read_text()

    def suffer():
        sys.argv, sys.stderr = ["genel", *map(str, commands[name])], open(os.devnull, "w")  # noqa: SIM115
        fault()
        main()

    before = state()
    (process := multiprocessing.get_context("fork").Process(target=suffer)).start()
    process.join(120)
    assert (process.exitcode, state()) == (status, before)
    assert genel(*commands[name])[0] == 0
    assert state() != before
    assert not list(tmp_path.rglob("*.partial"))
    assert len(list(tmp_path.glob("kb/index-*"))) == len(list(tmp_path.glob("model/model-*"))) == 1


class Bomb:
    def __reduce__(self):
        return pytest.fail, ("code from a file was run",)


def test_no_code_is_run_from_an_index_or_a_backbone(kb, backbone, tmp_path):
    import numpy as np

    from genel.model.backbone import load_backbone

    index = shutil.copytree(kb.folder, tmp_path / "kb")
    with Store("index", 2, "").writing(index, dict(kb.manifest)) as files:
        shutil.copytree(kb.files, files, dirs_exist_ok=True)
        np.save(files / "page.npy", np.array([Bomb()]), allow_pickle=True)
    with pytest.raises(GenelError, match="damaged"):
        KnowledgeBase(index)
    folder = shutil.copytree(backbone, tmp_path / "backbone", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save({"weight": Bomb()}, folder / "pytorch_model.bin")
    with pytest.raises(GenelError, match="cannot load"):
        load_backbone(str(folder))


def test_no_network_and_no_backbone(genel, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    status, _, message = genel(
        "build-kb", __file__, "--out", Path(os.environ["XDG_CACHE_HOME"]) / "kb", "--tokenizer", "a/b"
    )
    assert (status, "hf download a/b" in message) == (2, True)


def test_a_missing_extra_names_its_command(genel, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "genel.server.run", raising=False)
    status, _, message = genel("serve")
    assert (status, 'pip install "genel[server]"' in message) == (2, True)
