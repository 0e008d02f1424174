"""Train a click model and export it to take raw lines: train_keras.py [FILE [EXPORT_FOLDER]]."""

import sys

import keras
from clicks import SCHEMA, data_file

import rowcast as rc
import rowcast.tensorflow as rtf

keras.utils.set_random_seed(0)
path = data_file()
words = rc.vocabulary(path, SCHEMA, "ids", min_count=2, max_size=5000)
schema = rc.Schema({**SCHEMA.fields, "ids": rc.Vocab(range(14, 40), words)}).resolve(path)

counts = keras.Input((13,), name="counts")
ids = keras.Input((26,), dtype="int64", name="ids")
embedded = keras.layers.Flatten()(keras.layers.Embedding(len(words) + 1, 4)(ids))
joined = keras.layers.Concatenate()([keras.ops.log1p(keras.ops.relu(counts)), embedded])
model = keras.Model({"counts": counts, "ids": ids}, keras.layers.Dense(1, "sigmoid")(joined))
model.compile(keras.optimizers.Adam(0.01), "binary_crossentropy")

batches = rtf.dataset(path, schema, batch_size=256, label="label", shuffle=True)
history = model.fit(batches, epochs=3, verbose=0, shuffle=False)
print("loss", *history.history["loss"])

if len(sys.argv) > 2:
    # Requests are the same lines without their label.
    rtf.export(model, schema.without("label"), sys.argv[2])
    features, _ = next(iter(rtf.dataset(path, schema, batch_size=100, label="label")))
    print("predictions", *model(features).numpy().ravel())
