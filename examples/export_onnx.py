"""Train XGBoost on made-up clicks, and export it as an ONNX model that takes raw lines.

    python examples/export_onnx.py model.onnx

The script prints three predictions from XGBoost, the same three from ONNX Runtime, and the path of
the library that a server must load. serve_triton.py serves the exported model.
"""

import sys

import numpy as np
import onnxmltools
import onnxruntime
import xgboost
from clicks import made_up_rows, temporary_folder
from onnxmltools.convert.common.data_types import FloatTensorType

import rowcast as rc
import rowcast.onnx

SCHEMA = rc.Schema({"label": rc.Number(0), "counts": rc.Number(range(1, 14), default=0)})

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    rows, path = made_up_rows(), temporary_folder() / "clicks.tsv"
    path.write_text("\n".join(rows))
    data = rc.read(path, SCHEMA)
    model = xgboost.XGBClassifier(n_estimators=20).fit(data["counts"], data["label"])
    print("trained", *model.predict_proba(data["counts"][:3])[:, 1])

    inputs = [("counts", FloatTensorType([None, 13]))]
    converted = onnxmltools.convert_xgboost(model, initial_types=inputs)
    # A request is a line without its label. With "mask", a bad line does not fail its batch: the
    # model marks it in an extra output, `valid`.
    requests = SCHEMA.resolve(path).without("label")
    rowcast.onnx.export(converted, requests, sys.argv[1], on_error="mask")

    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(rowcast.onnx.library_path())
    session = onnxruntime.InferenceSession(sys.argv[1], options)
    lines = np.array([row.split("\t", 1)[1] for row in rows[:3]])
    print("served", *session.run(["probabilities"], {"lines": lines})[0][:, 1])
    print("the host needs", rowcast.onnx.library_path())
