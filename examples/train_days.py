"""Train Keras on a click log that has a folder for each day, and a column that was added later.

    python examples/train_days.py

The script makes up a log of eight days. It trains on the first seven, with half of the negative
rows, and validates on the last.
"""

from typing import Any

import keras
from clicks import BUCKETS, log_folder

import rowcast as rc
import rowcast.tensorflow as rtf

keras.utils.set_random_seed(0)
log = log_folder()
schema = rc.Schema(
    {
        "label": rc.Number("label"),
        # Only half of the negative rows are sampled, so each has twice the weight.
        "weight": rc.Lookup("label", {"0": 2, "1": 1}),
        "counts": rc.Number([*(f"count_{i}" for i in range(13)), "seconds"], default=0),
        "ids": rc.Hash([f"id_{i}" for i in range(26)], buckets=BUCKETS),
    },
    union=True,  # The early files have no column "seconds".
)
# "day" comes from the folders' names, such as day=2024-01-08.
earlier: dict[str, Any] = {"filters": [("day", "<", "2024-01-08")]}
last_day: dict[str, Any] = {"filters": [("day", "==", "2024-01-08")]}

batches = rtf.dataset(
    log,
    schema,
    batch_size=256,
    label="label",
    weight="weight",
    shuffle=True,
    sample=("label", {0: 0.5}),
    **earlier,
)
held_out = rtf.dataset(
    log, schema.replace({"weight": None}), batch_size=4096, label="label", **last_day
)

count_stats = rc.stats(log, schema, **earlier)["counts"]
counts = keras.Input((14,), name="counts")
scaled = keras.layers.Normalization(mean=count_stats.mean, variance=count_stats.std**2)(counts)
ids = keras.Input((26,), dtype="int64", name="ids")
embedded = keras.layers.Flatten()(keras.layers.Embedding(BUCKETS, 4)(ids))
joined = keras.layers.Concatenate()([scaled, embedded])
model = keras.Model({"counts": counts, "ids": ids}, keras.layers.Dense(1, "sigmoid")(joined))
model.compile(keras.optimizers.Adam(0.02), "binary_crossentropy")
history = model.fit(batches, validation_data=held_out, epochs=4, verbose=0, shuffle=False)
print("loss", *history.history["val_loss"])
