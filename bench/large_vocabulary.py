"""Time and memory for a vocabulary, through an epoch: large_vocabulary.py WORDS ROWS."""

import json
import re
import sys
import time
from pathlib import Path

import numpy as np

import rowcast as rc
import rowcast.tensorflow as rtf


def _megabytes(name: str) -> float:
    return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1.024e-3


if __name__ == "__main__":
    before, start = _megabytes("VmRSS"), time.perf_counter()
    schema = rc.Schema({"id": rc.Vocab(0, sys.argv[1])}, header=False)
    batches = rtf.dataset(sys.argv[2], schema, batch_size=1024, shuffle=True)
    ids = np.sort(np.concatenate([batch["id"] for batch in batches]))
    seconds = time.perf_counter() - start
    np.testing.assert_array_equal(ids, np.arange(100_000) * 97 + 1)
    print(json.dumps({"seconds": seconds, "MB": _megabytes("VmHWM") - before}))
