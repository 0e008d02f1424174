"""Train XGBoost on counts and categories, from a file that rc.read loads whole.

    python examples/train_xgboost.py [FILE]

FILE is in Criteo's format (see clicks.py). Without one, the script makes up its data.
"""

import numpy as np
import xgboost
from clicks import SCHEMA, data_file

import rowcast as rc

path = data_file()
words = rc.vocabularies(path, SCHEMA, "ids", max_size=200)
# An empty count becomes NaN, which XGBoost treats as missing.
schema = SCHEMA.replace(
    {"counts": rc.Number(range(1, 14), default=np.nan), "ids": rc.Vocab(range(14, 40), words)}
)
arrays = rc.read(path, schema)
features = np.hstack([arrays["counts"], arrays["ids"]], dtype=np.float32)
data = xgboost.DMatrix(
    features, arrays["label"], feature_types=["q"] * 13 + ["c"] * 26, enable_categorical=True
)

scores: dict[str, dict[str, list[float]]] = {}
xgboost.train(
    {"objective": "binary:logistic"},
    data,
    10,
    evals=[(data, "train")],
    evals_result=scores,
    verbose_eval=False,
)
print("loss", *scores["train"]["logloss"])
