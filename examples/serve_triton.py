"""Serve the model from export_onnx.py over HTTP, on Triton.

    python examples/serve_triton.py MODEL LIBRARY

MODEL is the file that export_onnx.py wrote, and LIBRARY is the path that it printed last. The
script needs nvidia-pytriton, onnxruntime and NumPy 1, but not the rowcast package. To call it:

    curl 127.0.0.1:8000/v2/models/clicks/infer -d \
        '{"inputs": [{"name": "line", "datatype": "BYTES", "shape": [1, 1], "data": ["..."]}]}'
"""

import sys
from typing import Any

import numpy as np
import onnxruntime
from pytriton.decorators import batch
from pytriton.model_config import DynamicBatcher, ModelConfig, Tensor
from pytriton.triton import Triton, TritonConfig

BATCH = 256
# rowcast fails a whole batch that is over 64 MiB. This limit on a line keeps every batch within it.
LONGEST_LINE = (64 << 20) // BATCH

options = onnxruntime.SessionOptions()
options.register_custom_ops_library(sys.argv[2])
session = onnxruntime.InferenceSession(sys.argv[1], options, providers=["CPUExecutionProvider"])


def as_text(line: bytes) -> str:
    """Replace a line that is too long or not UTF-8 with "", which the model marks as not valid.

    ONNX Runtime's Python module accepts only UTF-8.
    """
    try:
        return line.decode() if len(line) <= LONGEST_LINE else ""
    except UnicodeDecodeError:
        return ""


@batch
def score(line: Any) -> dict[str, Any]:
    """Triton joins the lines of many requests, and gives each request its own rows back."""
    lines = np.array([as_text(each) for each in line[:, 0]], object)
    probs, valid = session.run(["probabilities", "valid"], {"lines": lines})
    return {"score": np.where(valid, probs[:, 1], 0)[:, None], "valid": valid[:, None]}


if __name__ == "__main__":
    local = TritonConfig(
        http_address="127.0.0.1", grpc_address="127.0.0.1", metrics_address="127.0.0.1"
    )
    with Triton(config=local) as triton:
        triton.bind(
            model_name="clicks",
            infer_func=score,
            inputs=[Tensor(name="line", dtype=np.object_, shape=(1,))],
            outputs=[
                Tensor(name="score", dtype=np.float32, shape=(1,)),
                Tensor(name="valid", dtype=np.bool_, shape=(1,)),
            ],
            config=ModelConfig(
                max_batch_size=BATCH, batcher=DynamicBatcher(max_queue_delay_microseconds=2000)
            ),
        )
        triton.serve()
