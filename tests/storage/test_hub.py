"""The Hub's failures end in one line."""

import pytest
from huggingface_hub.errors import XetDownloadError
from huggingface_hub.utils import httpx

from genel import GenelError
from genel.kb.index import INDEX, KnowledgeBase
from genel.kb.vocabulary import Vocabulary
from genel.model.backbone import load_backbone
from genel.storage.hub import upload

CALLS = {
    "huggingface_hub.snapshot_download": lambda kb: KnowledgeBase("hf://owner/name"),
    "huggingface_hub.HfApi.create_repo": lambda kb: upload(kb.folder, "owner/name", INDEX),
    "transformers.AutoTokenizer.from_pretrained": lambda kb: Vocabulary.of_backbone("owner/name"),
    "transformers.AutoConfig.from_pretrained": lambda kb: load_backbone("owner/name"),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("error", [httpx.ProxyError, httpx.ConnectError, httpx.InvalidURL, XetDownloadError])
def test_a_failure_names_its_cause(kb, monkeypatch, call, error):
    def fail(*arguments, **keywords):
        raise error("no way through\nand more")

    monkeypatch.setattr(call, fail)
    with pytest.raises(GenelError, match=r"owner/name.*any proxy.*\(no way through\)$"):
        CALLS[call](kb)
