"""Three epochs with a checkpoint every five steps: killed_training.py FRAMEWORK FILE FOLDER KILL_AT."""

import os
import signal
import sys
from pathlib import Path

import rowcast as rc

framework, path, folder, kill_at = sys.argv[1:]
schema = rc.Schema({"id": rc.Number(0, "int64")})
options = {"batch_size": 100, "shuffle": True}


def report(step, batch, weight):
    print(step, batch["id"].numpy().tolist(), float(weight), flush=True)
    if step == int(kill_at):
        os.killpg(0, signal.SIGKILL)


def train_tensorflow():
    import tensorflow as tf

    import rowcast.tensorflow as rtf

    step, weight = tf.Variable(0), tf.Variable(0.0)
    batches = iter(rtf.dataset(path, schema, **options).repeat(3).prefetch(2))
    checkpoint = tf.train.Checkpoint(step=step, weight=weight, batches=batches)
    checkpoint.restore(tf.train.latest_checkpoint(folder))
    for batch in batches:
        weight.assign(0.9 * weight + 0.1 * float(batch["id"][0]))
        report(int(step.assign_add(1)), batch, weight)
        if step % 5 == 0:
            checkpoint.save(f"{folder}/saved")


def train_torch():
    import torch
    from torchdata.stateful_dataloader import StatefulDataLoader

    import rowcast.torch

    loader = StatefulDataLoader(rowcast.torch.Dataset(path, schema, **options), None, num_workers=2)
    saved, first, step, weight = Path(folder, "saved"), 0, 0, torch.zeros(())
    if saved.exists():
        first, step, weight, state = torch.load(saved, weights_only=False)
        loader.load_state_dict(state)
    for epoch in range(first, 3):
        for batch in loader:
            step, weight = step + 1, 0.9 * weight + 0.1 * batch["id"][0]
            report(step, batch, weight)
            if step % 5 == 0:
                torch.save((epoch, step, weight, loader.state_dict()), saved)


# A group of its own, so that the kill takes its loader workers and nothing else.
os.setpgid(0, 0)
{"tensorflow": train_tensorflow, "torch": train_torch}[framework]()
