"""The drop-in replacements, with a tensor for each column on both sides."""

from functools import partial

import tensorflow as tf

import rowcast.tensorflow as rtf
from harness import Bench, against
from tf_peers import check_datasets, dataset_rates, defaults_of, lines_in_memory
from workloads import BATCH, WORKLOADS

_TABLE = "Drop-in replacements, MB/s"


def run(bench: Bench) -> None:
    for name, target in {"wide": 15, "pixels": 15, "floats": 6, "higgs": 6, "clicks": 3}.items():
        workload = WORKLOADS[name]
        path = bench.file(workload)
        lines = lines_in_memory(path)
        ours, theirs = (
            lines.map(
                partial(
                    decode, record_defaults=defaults_of(workload), field_delim=workload.delimiter
                )
            )
            for decode in (rtf.decode_csv, tf.io.decode_csv)
        )
        check_datasets(ours, theirs)
        speed, peer = dataset_rates(path, ours, theirs)
        row = {"function": "decode_csv", "workload": name, "rowcast": speed, "TensorFlow": peer}
        bench.add(_TABLE, row | against(speed / peer, target))

    for name in ("floats", "clicks"):
        workload = WORKLOADS[name]
        path = bench.file(workload)
        defaults = [tf.constant([default]) for default in defaults_of(workload)]
        ours, theirs = (
            make(
                str(path),
                BATCH,
                column_names=[f"c{i}" for i in range(len(defaults))],
                column_defaults=defaults,
                field_delim=workload.delimiter,
                header=False,
                num_epochs=1,
                shuffle=False,
            )
            for make in (rtf.make_csv_dataset, tf.data.experimental.make_csv_dataset)
        )
        check_datasets(ours, theirs)
        speed, peer = dataset_rates(path, ours, theirs)
        row = {
            "function": "make_csv_dataset",
            "workload": name,
            "rowcast": speed,
            "TensorFlow": peer,
        }
        bench.add(_TABLE, row | against(speed / peer, 10))
