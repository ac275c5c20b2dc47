"""A stored file that is damaged but keeps its size is noticed, and a sound one is not read again and again."""

import os
import shutil
from unittest.mock import Mock

import pytest

from genel import GenelError
from genel.kb.index import KnowledgeBase
from genel.storage import integrity
from genel.storage.store import Store

STORE = Store("thing", version=1, command="make")


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setattr(integrity, "_CLOCK_TICK", -1)
    with STORE.writing(tmp_path / "store", {}) as files:
        (files / "data").write_bytes(b"abc")
    return files


@pytest.fixture
def reads(files, monkeypatch):
    monkeypatch.setattr(integrity, "checksum", spy := Mock(wraps=integrity.checksum))
    return spy


def test_any_damaged_file_of_an_index_is_named(kb, tmp_path):
    index = shutil.copytree(kb.folder, tmp_path / "kb")
    for path in (index / kb.files.name).iterdir():
        whole = path.read_bytes()
        path.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
        with pytest.raises(GenelError, match=f"{path.name}: damaged"):
            KnowledgeBase(index)
        path.write_bytes(whole)
    assert len(KnowledgeBase(index)) == len(kb)


def test_damage_that_keeps_the_size_and_the_date_is_noticed_after_a_check(files):
    STORE.open(files.parent)
    before = (path := files / "data").stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_bytes(b"cab")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(GenelError, match="data: damaged"):
        STORE.open(files.parent)


def test_another_process_does_not_check_again(files, reads):
    STORE.open(files.parent)
    integrity._verified.clear()
    STORE.open(files.parent)
    assert reads.call_count == 1


def test_with_no_cache_a_process_checks_once(files, reads, monkeypatch):
    monkeypatch.setattr(integrity, "cache_folder", lambda *names: files.joinpath("data", *names))  # below a file
    STORE.open(files.parent)
    STORE.open(files.parent)
    assert reads.call_count == 1


def test_files_that_may_still_change_unseen_are_checked_again(files, reads, monkeypatch):
    monkeypatch.setattr(integrity, "_CLOCK_TICK", float("inf"))
    STORE.open(files.parent)
    STORE.open(files.parent)
    assert reads.call_count == 2


def test_a_store_with_no_checksums_opens_with_the_same_manifest(files):
    manifest, _ = STORE.open(files.parent)
    (files / integrity.CHECKSUMS).unlink()
    assert STORE.open(files.parent)[0] == manifest == {"version": 1, "folder": files.name, "files": {"data": 3}}
