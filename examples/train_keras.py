"""Train a click model in Keras, and export it as a SavedModel that takes raw lines.

    python examples/train_keras.py [FILE [EXPORT_FOLDER]]

FILE is in Criteo's format (see clicks.py). Without one, the script makes up its data.
The model is exported only if you give EXPORT_FOLDER. predict.py runs the export.
"""

import sys
from typing import Any

import keras
import numpy as np
from clicks import SCHEMA, data_file

import rowcast as rc
import rowcast.tensorflow as rtf

keras.utils.set_random_seed(0)
path = data_file()
training: dict[str, Any] = {"split": (0, 0.9), "split_seed": 1}
validation: dict[str, Any] = {"split": (0.9, 1), "split_seed": 1}

# Build a vocabulary for each column of categories, from the training rows only.
words = rc.vocabularies(path, SCHEMA, "ids", min_count=2, max_size=10_000, **training)
schema = SCHEMA.replace({"ids": rc.Vocab(range(14, 40), words)}).resolve(path)
batches = rtf.dataset(path, schema, batch_size=256, label="label", shuffle=True, **training)
held_out = rtf.dataset(path, schema, batch_size=4096, label="label", **validation)

# The model takes logarithms and normalises the counts itself, so the export does too.
sample = next(iter(rc.Reader(path, schema, batch_size=100_000, shuffle=True, **training)))
logs = np.log1p(np.maximum(sample["counts"], 0))
counts = keras.Input((13,), name="counts")
scaled = keras.layers.Normalization(mean=logs.mean(0), variance=logs.var(0))(
    keras.ops.log1p(keras.ops.relu(counts))
)

# All columns share one embedding table. An offset gives each column its own range of rows.
ends = np.cumsum([len(column) + 1 for column in words])
ids = keras.Input((26,), dtype="int64", name="ids")
embedded = keras.layers.Embedding(int(ends[-1]), 4)(ids + np.concatenate([[0], ends[:-1]]))

joined = keras.layers.Concatenate()([scaled, keras.layers.Flatten()(embedded)])
model = keras.Model({"counts": counts, "ids": ids}, keras.layers.Dense(1, "sigmoid")(joined))
model.compile(keras.optimizers.Adam(0.01), "binary_crossentropy")
stopping = keras.callbacks.EarlyStopping(restore_best_weights=True)
history = model.fit(
    batches, validation_data=held_out, epochs=3, callbacks=[stopping], verbose=0, shuffle=False
)
print("loss", *history.history["loss"])

if len(sys.argv) > 2:
    # Requests are the same lines without their label.
    rtf.export(model, schema.without("label"), sys.argv[2])
    features, _ = next(iter(rtf.dataset(path, schema, batch_size=100, label="label")))
    print("predictions", *model(features).numpy().ravel())
