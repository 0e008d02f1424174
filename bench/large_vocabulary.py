"""Measure loading a vocabulary and reading one epoch: large_vocabulary.py WORDS ROWS."""

import json
import sys
import time

import numpy as np

import rowcast as rc
import rowcast.tensorflow as rtf
from harness import peak_bytes, resident_bytes

if __name__ == "__main__":
    before, start = resident_bytes(), time.perf_counter()
    schema = rc.Schema({"id": rc.Vocab(0, sys.argv[1])}, header=False)
    batches = rtf.dataset(sys.argv[2], schema, batch_size=1024, shuffle=True)
    ids = np.sort(np.concatenate([batch["id"] for batch in batches]))
    seconds = time.perf_counter() - start
    np.testing.assert_array_equal(ids, np.arange(100_000) * 97 + 1)
    print(json.dumps({"seconds": seconds, "MB": (peak_bytes() - before) / 1e6}))
