"""Stops and resumes each case that it is given: resumed_keras.py FILE FOLDER CASES."""

import json
import sys
import warnings
from pathlib import Path

import keras

import rowcast as rc
import rowcast.tensorflow as rtf

EPOCHS = 3
SCHEMA = rc.Schema({"id": rc.Number([0]), "y": rc.Number([0])})
OPTIONS = {"batch_size": 100, "shuffle": True}
path, folder = sys.argv[1], Path(sys.argv[2])


class Killed(BaseException):
    pass


class First(keras.metrics.Metric):
    """The first id of the last batch, which stands for all of it."""

    def __init__(self):
        super().__init__(name="first")
        self.id = self.add_variable((), "zeros")

    def update_state(self, ids, _, sample_weight=None):
        self.id.assign(ids[0, 0])

    def result(self):
        return self.id.value


class Log(keras.callbacks.Callback):
    def __init__(self, seen, dies_at):
        self.seen, self.dies_at = seen, dies_at

    def on_epoch_begin(self, epoch, logs=None):
        self.epoch = epoch

    def on_train_batch_begin(self, batch, logs=None):
        if len(self.seen) == self.dies_at:
            raise Killed

    def on_train_batch_end(self, batch, logs=None):
        self.seen.append([self.epoch, [int(logs["first"])]])


def fit(case, seen, callbacks=(), dies_at=None, state=None, **options):
    dataset = rtf.dataset(path, SCHEMA, features="id", label="y", state=state, **OPTIONS)
    dataset = {
        "plain": dataset,
        "mapped": dataset.map(lambda x, y: (x / 1000, y)).prefetch(1),
        "filtered": dataset.filter(lambda x, y: True),
        "repeated": dataset.repeat(),
    }[case["loader"]]
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    model.compile(keras.optimizers.SGD(0.0), "mae", metrics=[First()])
    steps = 7 if case["loader"] == "repeated" else None
    options = {"epochs": EPOCHS, "steps_per_epoch": steps, "verbose": 0, **options}
    try:
        model.fit(dataset, callbacks=[Log(seen, dies_at), *callbacks], shuffle=False, **options)
    except Killed:
        return


def run(case, saved):
    whole, parts = [], []
    how, at = case["stop"]
    if how == "state":
        # Only its first epoch has Reader's order, so this compares how many batches follow.
        fit(case, parts, state=rc.Reader(path, SCHEMA, **OPTIONS).state_at(0, at))
        return [epoch for epoch in range(EPOCHS) for _ in range(10)][at:], [e for e, _ in parts]
    fit(case, whole)
    if how == "epochs":
        fit(case, parts, epochs=at)
        fit(case, parts, initial_epoch=at)
    for dies_at in (at, None) if how == "killed" else ():
        backup = keras.callbacks.BackupAndRestore(saved, case.get("every", "epoch"))
        fit(case, parts, [backup], dies_at)
    return whole, parts


results = []
for number, case in enumerate(json.loads(sys.argv[3])):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        whole, parts = run(case, str(folder / str(number)))
    warned = [str(each.message) for each in caught if "rowcast: " in str(each.message)]
    results.append({"whole": whole, "parts": parts, "warned": warned})
(folder / "rank0.json").write_text(json.dumps(results))
