"""Two MultiWorkerMirroredStrategy workers train for an epoch: mirrored_workers.py FILE FOLDER."""

import json
import multiprocessing
import os
import sys
from pathlib import Path

import rowcast as rc


def train(rank, path, folder):
    cluster = {"worker": ["localhost:23456", "localhost:23457"]}
    os.environ["TF_CONFIG"] = json.dumps(
        {"cluster": cluster, "task": {"type": "worker", "index": rank}}
    )
    import tensorflow as tf

    import rowcast.tensorflow as rtf

    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    tf.random.set_seed(rank)
    with strategy.scope():
        weight = tf.Variable(0.0, aggregation=tf.VariableAggregation.SUM)

    def dataset(**options):
        schema = rc.Schema({"id": rc.Number(0, "int64")})
        return rtf.dataset(path, schema, batch_size=100, shuffle=True, **options)

    def sharded(context):
        return dataset(shard=(context.input_pipeline_id, context.num_input_pipelines))

    @tf.function
    def step(batch):
        strategy.run(
            lambda rows: weight.assign_add(tf.cast(tf.size(rows), tf.float32)), (batch["id"],)
        )

    by_rowcast = strategy.distribute_datasets_from_function(sharded)
    epochs = []
    for batches in (by_rowcast, by_rowcast, strategy.experimental_distribute_dataset(dataset())):
        epochs.append([])
        for batch in batches:
            step(batch)
            epochs[-1].append(strategy.experimental_local_results(batch["id"])[0].numpy().tolist())
    Path(folder, f"rank{rank}").write_text(
        json.dumps({"epochs": epochs, "weight": weight.numpy().item()})
    )


if __name__ == "__main__":
    context = multiprocessing.get_context("spawn")
    workers = [
        context.Process(target=train, args=(rank, *sys.argv[1:]), daemon=True) for rank in (0, 1)
    ]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(200)
    sys.exit(any(worker.exitcode != 0 for worker in workers))
