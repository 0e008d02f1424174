"""Time one tokenizer's first pass in a new process: first_tokens.py LIBRARY TOKENIZER FILE.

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
library, tokenizer_file, path = sys.argv[1:]
# A lazy iterable of a library's results, and a function that gets arrays of ids from one result.
Job = tuple[Iterable[Any], Callable[[Any], Iterable[Any]]]


def ours() -> Job:
    import rowcast as rc

    schema = rc.Schema({"ids": rc.Tokens("text", tokenizer_file)})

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

        flat = fastokens.Tokenizer.from_file(tokenizer_file).encode_batch_flat
        return map(flat, batches), lambda found: [np.frombuffer(found[0], np.uint32)]
    if library.startswith("gigatoken"):
        import gigatoken

        giga = gigatoken.Tokenizer.from_json(Path(tokenizer_file).read_text())
        return (giga.encode_batch(batch, parallel=False) for batch in batches), iter
    import tokenizers

    loaded: Any = tokenizers.Tokenizer.from_file(tokenizer_file)
    return map(loaded.compile().encode_batch, batches), lambda found: (one.ids for one in found)


def add_to_checksum(result: Any) -> None:
    global checksum
    for ids in arrays_of(result):
        checksum = zlib.crc32(np.asarray(ids).astype(np.uint32).tobytes(), checksum)


checksum = 0
results, arrays_of = (
    ours()
    if library in ("rc.read", "Reader")
    else theirs(_BATCH_SIZE if library.endswith("in batches") else sys.maxsize)
)
print(seconds_waited(results, add_to_checksum), checksum)
