"""One library's first pass, in a process of its own: first_tokens.py LIBRARY TOKENIZER FILE.

It prints the seconds, and a checksum of all the ids. Only rowcast's time includes reading the file.
"""

import json
import sys
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

library, description, path = sys.argv[1:]
# The work that is timed, and then how to get arrays of ids from its result.
Job = tuple[Callable[[], Any], Callable[[Any], Iterable[Any]]]


def ours() -> Job:
    import rowcast as rc

    schema = rc.Schema({"ids": rc.Tokens("text", description)})
    return lambda: rc.read(path, schema), lambda found: [found["ids"].values]


def theirs() -> Job:
    with open(path) as file:
        texts = [json.loads(line)["text"] for line in file]
    if library == "fastokens":
        import fastokens

        fast = fastokens.Tokenizer.from_file(description)
        return lambda: fast.encode_batch_flat(texts), lambda got: [np.frombuffer(got[0], "u4")]
    if library == "gigatoken":
        import gigatoken

        giga = gigatoken.Tokenizer.from_json(Path(description).read_text())
        return lambda: giga.encode_batch(texts, parallel=False), lambda found: found
    import tokenizers

    compiled = tokenizers.Tokenizer.from_file(description).compile()
    return lambda: compiled.encode_batch(texts), lambda found: (one.ids for one in found)


work, arrays_of = ours() if library == "rowcast" else theirs()
start = time.perf_counter()
result = work()
seconds = time.perf_counter() - start
checksum = 0
for ids in arrays_of(result):
    checksum = zlib.crc32(np.asarray(ids).astype(np.uint32).tobytes(), checksum)
print(seconds, checksum)
