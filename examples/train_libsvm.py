"""Train XGBoost on a libsvm file, which rc.read loads as a sparse matrix with no schema.

    python examples/train_libsvm.py [FILE]

FILE has two classes, and a label above 0 is positive. Without one, the script makes up its data.
"""

import io
import sys

import numpy as np
import xgboost

import rowcast as rc


def made_up() -> io.BytesIO:
    rng = np.random.default_rng(0)
    lines = [
        " ".join(
            [
                "+1" if row[0] > row[1] else "-1",
                *(f"{i}:{x:.3f}" for i, x in enumerate(row) if x > 0.2),
            ]
        )
        for row in rng.random((2000, 10))
    ]
    return io.BytesIO("\n".join(lines).encode())


arrays = rc.read(sys.argv[1] if len(sys.argv) > 1 else made_up())
rows = xgboost.DMatrix(
    arrays["features"].to_scipy(), arrays["label"] > 0, weight=arrays.get("weight")
)
history: dict[str, dict[str, list[float]]] = {}
xgboost.train(
    {"objective": "binary:logistic"},
    rows,
    10,
    evals=[(rows, "train")],
    evals_result=history,
    verbose_eval=False,
)
print("loss", *history["train"]["logloss"])
