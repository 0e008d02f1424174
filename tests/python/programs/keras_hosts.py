"""One of two hosts under Keras' DataParallel, and the rows it trains on: keras_hosts.py FILE HOST."""

import sys

import jax

host = int(sys.argv[2])
jax.config.update("jax_cpu_collectives_implementation", "gloo")
jax.distributed.initialize("127.0.0.1:29600", 2, host)

import keras  # noqa: E402

import rowcast as rc  # noqa: E402
import rowcast.tensorflow as rtf  # noqa: E402

keras.distribution.set_distribution(keras.distribution.DataParallel())
schema = rc.Schema({"x": rc.Number([0]), "y": rc.Number([0])})
dataset = rtf.dataset(
    sys.argv[1],
    schema,
    features="x",
    label="y",
    batch_size=50,
    shard=(host, 2),
    drop_remainder=True,
)
model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, kernel_initializer="zeros")])
model.compile(keras.optimizers.SGD(0.0), "mae", metrics=[keras.metrics.FalseNegatives()])
# It predicts 0 for every row, and so counts them.
rows = int(model.fit(dataset, verbose=0, shuffle=False).history["false_negatives"][0])
# In one write, since the hosts share their output.
sys.stdout.write(f"rows: {rows}\n")
