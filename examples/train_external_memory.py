"""Train XGBoost on a file that is larger than memory, through its external memory interface.

    python examples/train_external_memory.py [FILE]

FILE is in Criteo's format (see clicks.py). Without one, the script makes up its data.
"""

from collections.abc import Callable

import numpy as np
import xgboost
from clicks import SCHEMA, data_file, temporary_folder

import rowcast as rc

path = data_file()
words = rc.vocabularies(path, SCHEMA, "ids", max_size=200)
schema = SCHEMA.replace(
    {"counts": rc.Number(range(1, 14), default=np.nan), "ids": rc.Vocab(range(14, 40), words)}
)


class Pages(xgboost.DataIter):
    """Feeds a Reader's batches to XGBoost, which caches them on disk."""

    def __init__(self, reader: rc.Reader) -> None:
        super().__init__(cache_prefix=str(temporary_folder() / "pages"))
        self._reader = reader
        self.reset()

    def reset(self) -> None:
        # XGBoost makes several passes and needs the same rows in each, so repeat one epoch.
        self._reader.set_epoch(0)
        self._batches = iter(self._reader)

    def next(self, input_data: Callable[..., None]) -> bool:
        if (batch := next(self._batches, None)) is None:
            return False
        input_data(
            data=np.hstack([batch["counts"], batch["ids"]], dtype=np.float32),
            label=batch["label"],
            # Only half of the negative rows are sampled, so each has twice the weight.
            weight=np.where(batch["label"] == 0, 2, 1),
            feature_types=["q"] * 13 + ["c"] * 26,
        )
        return True


# For real data, make a batch as large as memory allows.
reader = rc.Reader(path, schema, batch_size=1000, sample=("label", {0: 0.5}))
data = xgboost.ExtMemQuantileDMatrix(Pages(reader), enable_categorical=True)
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
