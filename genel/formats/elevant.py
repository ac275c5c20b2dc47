"""ELEVANT's simple JSON Lines: the predictions for each article, in the benchmark's order."""

import json
from collections.abc import Iterable
from typing import TextIO

from genel.documents import LinkedDocument


def write(results: Iterable[LinkedDocument], file: TextIO) -> None:
    for result in results:
        predictions = [
            {
                "entity_reference": link.url,
                "start_char": link.start,
                "end_char": link.end,
                "candidates": [each.url for each in link.alternatives],
            }
            for link in result.links
            if link.url
        ]
        file.write(json.dumps({"predictions": predictions}, ensure_ascii=False) + "\n")
