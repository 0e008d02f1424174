"""Score a click log with XGBoost on Ray Data, and write the scores as Parquet.

    python examples/score_ray.py

The script makes up a log of eight days, trains on the first four, and scores the last four.
"""

from typing import Any

import numpy as np
import pyarrow.parquet
import ray.data
import xgboost
from clicks import log_folder, temporary_folder
from ray.data.expressions import col

import rowcast as rc
import rowcast.ray

SCHEMA = rc.Schema(
    {
        "label": rc.Number("label"),
        "ids": rc.Hash([f"id_{i}" for i in range(26)], buckets=256),
        "day": rc.Text("day"),
    }
)


class Scorer:
    """Ray makes one Scorer in each actor, so the model is loaded once for many batches."""

    def __init__(self, model: bytes) -> None:
        self.booster = xgboost.Booster(model_file=bytearray(model))

    def __call__(self, batch: Any) -> dict[str, Any]:
        # A field of several columns is an Arrow fixed-size list, with values in row-major order.
        ids = batch["ids"].combine_chunks().flatten().to_numpy().reshape(len(batch), -1)
        return {"label": batch["label"].to_numpy(), "score": self.booster.inplace_predict(ids)}


if __name__ == "__main__":
    log, out = log_folder(), temporary_folder()
    earlier = rc.read(log, SCHEMA, filters=[("day", "<", "2024-01-05")])
    model = xgboost.train(
        {"objective": "binary:logistic"}, xgboost.DMatrix(earlier["ids"], earlier["label"])
    )

    later = rowcast.ray.read(log, SCHEMA).filter(expr=col("day") >= "2024-01-05")
    later.map_batches(
        Scorer,
        fn_constructor_args=(bytes(model.save_raw()),),
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(size=1),
    ).write_parquet(str(out))

    scores = pyarrow.parquet.read_table(out)
    hits = (scores["score"].to_numpy() > 0.5) == scores["label"].to_numpy()
    print(f"scored {len(scores)} rows, accuracy {np.mean(hits):.3f}")
