"""One library's first pass, in a process of its own: first_tokens.py LIBRARY TOKENIZER FILE.

It prints the seconds, and a checksum of all the ids. Only rowcast's time includes reading the file.
"""

import json
import sys
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from harness import seconds_waited

_BATCH_SIZE = 64
library, description, path = sys.argv[1:]
# The results of the work, which begins with the first, and how to get arrays of ids from one.
Job = tuple[Iterable[Any], Callable[[Any], Iterable[Any]]]


def ours() -> Job:
    import rowcast as rc

    schema = rc.Schema({"ids": rc.Tokens("text", description)})

    def batches() -> Iterable[Any]:
        if library == "rc.read":
            yield rc.read(path, schema)
        else:
            yield from rc.Reader(path, schema, batch_size=_BATCH_SIZE)

    return batches(), lambda batch: [batch["ids"].values]


def theirs(size: int) -> Job:
    with open(path) as file:
        texts = [json.loads(line)["text"] for line in file]
    batches = [texts[at : at + size] for at in range(0, len(texts), size)]
    if library.startswith("fastokens"):
        import fastokens

        flat = fastokens.Tokenizer.from_file(description).encode_batch_flat
        return map(flat, batches), lambda found: [np.frombuffer(found[0], np.uint32)]
    if library.startswith("gigatoken"):
        import gigatoken

        giga = gigatoken.Tokenizer.from_json(Path(description).read_text())
        return (giga.encode_batch(batch, parallel=False) for batch in batches), iter
    import tokenizers

    loaded: Any = tokenizers.Tokenizer.from_file(description)
    return map(loaded.compile().encode_batch, batches), lambda found: (one.ids for one in found)


def add(result: Any) -> None:
    global checksum
    for ids in arrays_of(result):
        checksum = zlib.crc32(np.asarray(ids).astype(np.uint32).tobytes(), checksum)


checksum = 0
results, arrays_of = (
    ours()
    if library in ("rc.read", "Reader")
    else theirs(_BATCH_SIZE if library.endswith("in batches") else sys.maxsize)
)
print(seconds_waited(results, add), checksum)
