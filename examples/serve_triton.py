"""Serve export_onnx.py's model over HTTP on Triton: serve_triton.py MODEL LIBRARY.

It needs nvidia-pytriton and onnxruntime, and of rowcast only the one library file. To call it:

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
# With this, no batch is over rowcast's limit for a request, which would fail all of its lines.
LONGEST_LINE = (64 << 20) // BATCH

options = onnxruntime.SessionOptions()
options.register_custom_ops_library(sys.argv[2])
session = onnxruntime.InferenceSession(sys.argv[1], options, providers=["CPUExecutionProvider"])


def as_text(line: bytes) -> str:
    """ONNX Runtime's Python module takes only UTF-8. An empty line is bad, and is masked."""
    try:
        return line.decode() if len(line) <= LONGEST_LINE else ""
    except UnicodeDecodeError:
        return ""


@batch
def score(line: Any) -> dict[str, Any]:
    """Triton joins the lines of many requests, and gives each request its own rows back."""
    lines = np.array([as_text(each) for each in line[:, 0]], object)
    chances, valid = session.run(["probabilities", "valid"], {"lines": lines})
    return {"score": np.where(valid, chances[:, 1], 0)[:, None], "valid": valid[:, None]}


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
