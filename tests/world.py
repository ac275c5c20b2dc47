"""A tiny world: its KB tables, its corpus, and a random BART with a tokenizer of its own."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from http.server import ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pyarrow as pa
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import BartConfig, BartForConditionalGeneration, BartTokenizer

from genel import Mention
from genel.candidates.anchors import SCHEMA, Anchors
from genel.training.augment.noise import compose

TABLES = {
    "wiki_items.csv": """\
item_id,en_label,en_description,wikipedia_title,popularity
90,Paris,capital of France,Paris,900
830149,Paris,"city in Texas, United States","Paris, Texas",40
142,France,country in Europe,France,950
1439,Texas,state of the United States,Texas,700
28865,Python,programming language,Python (programming language),800
271218,Python,genus of snakes,Python (genus),200
747452,Python,Wikimedia disambiguation page,Python,10
2,Earth,planet,Third Planet,600
60,New York City,city in the United States,New York City,990
183113,Bora Bora,island,Bora Bora,100
41421,Michael Jordan,American basketball player,Michael Jordan,850
810,Jordan,country in Asia,Jordan,500
365,Köln,city in Germany,Köln,300
7001,NaN,not a number,NaN,30
7002,null,,Null,20
7003,1996,year,1996,60
7004,\"\"\"Heroes\"\"\",album,\"\"\"Heroes\"\" (album)\",50
""",
    "item_aliases.csv": "item_id,en_alias\n60,Big Apple\n60,NYC\n41421,Jordan\n7001,NA\n7002,None\n",
    "statements.csv": "source_item_id,edge_property_id,target_item_id\n90,17,142\n830149,131,1439\n90,17,999\n",
    "property.csv": "property_id,en_label,en_description\n17,country,\n131,located in,\n",
    "enwiki_redirects.tsv": 'Third Planet\tEarth\nCologne\tKöln\n"Heroes"\t"Heroes" (album)\nGaul\tFrance\n',
}

SENTENCES = [
    "[Paris|Paris] is the capital of [France|France] .",
    "The rodeo came to [Paris|Paris, Texas] in [Texas|Texas] .",
    "She wrote the code in [Python|Python (programming language)] .",
    "The zoo fed its [python|Python (genus)] a rat .",
    "[Jordan|Michael Jordan] scored forty points in [NYC|New York City] .",
    "The king of [Jordan|Jordan] flew to [Cologne|Köln] .",
    "We sailed to [Bora Bora|Bora Bora] , the best place on [Earth|Earth] .",
]


def document(marked, id="0"):
    """A document from `text with [a mention|Its title]`."""
    pieces = re.split(r"\[(.*?)\]", marked)
    return compose(id, [tuple(piece.split("|")) if place % 2 else piece for place, piece in enumerate(pieces)])


CORPUS = [document(sentence, str(number)) for number, sentence in enumerate(SENTENCES)]


_TYPES = {"Michael Jordan": "PER", "Python (programming language)": "MISC", "Python (genus)": "MISC"}
TAGGED = [
    replace(d, mentions=tuple(Mention(m.start, m.end, type=_TYPES.get(m.title, "LOC")) for m in d.mentions))
    for d in CORPUS
]
WIC = {
    "train.data.txt": """\
python\tN\t4-5\tThe zoo fed its python .\tShe wrote the code in Python .
python\tN\t4-1\tThe zoo fed its python .\tTwo pythons ate a rat .
point\tN\t2-1\tJordan scored points .\tForty points won .
point\tN\t2-3\tJordan scored points .\tWe sailed to point Bora .
""",
    "train.gold.txt": "F\nT\nT\nF\n",
}


def anchors(rows):
    return Anchors.of_table(pa.Table.from_pylist([dict(zip(SCHEMA.names, row)) for row in rows], SCHEMA))


def write_links(folder):
    """The corpus as a folder of Wikipedia's links, with one name that only the anchors know."""
    rows = [f"{d.surface(m)}\t{m.title}\t4\n" for d in CORPUS for m in d.mentions]
    write_files(folder, {"anchors.tsv": "".join(rows) + "City of Light\tParis\t9\nNowhere\tNo such page\t1\n"})
    write_jsonl(folder / "articles.jsonl", CORPUS * 4)
    return folder


def write_files(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    return folder


def write_jsonl(path, documents):
    records = [
        {
            "id": d.id,
            "text": d.text,
            "mentions": [{"start": m.start, "end": m.end, "title": m.title} for m in d.mentions],
        }
        for d in documents
    ]
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def write_backbone(folder, vocabulary_size=420, **config):
    bpe = ByteLevelBPETokenizer()
    texts = [*(d.text for d in CORPUS), TABLES["wiki_items.csv"].replace(",", " ")]
    bpe.train_from_iterator(texts, vocabulary_size, 1, False, ["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
    model = json.loads(bpe.to_str())["model"]
    BartTokenizer(vocab=model["vocab"], merges=list(map(tuple, model["merges"]))).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"d_model": 32, "encoder_ffn_dim": 48, "decoder_ffn_dim": 64, "max_position_embeddings": 128}
    stacks = {"encoder_layers": 1, "decoder_layers": 2, "encoder_attention_heads": 2, "decoder_attention_heads": 4}
    settings = BartConfig(vocab_size=len(model["vocab"]), init_std=0.2, **sizes, **stacks | config)
    BartForConditionalGeneration(settings).save_pretrained(folder)
    return str(folder)


@contextmanager
def serving(handler):
    """The URL of a server on loopback, for as long as the block runs."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def launch_two_processes(script, *arguments):
    """Run one of the repository's scripts under `accelerate launch`, on the CPU."""
    root = Path(__file__).parents[1]
    launch = ["-m", "accelerate.commands.launch", "--config_file", root / "configs/accelerate/two-processes.yaml"]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, *launch, root / script, *arguments], check=True, timeout=240, env=environment)
