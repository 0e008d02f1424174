"""Share the reading of one file between two workers of the tf.data service.

    python examples/data_service.py [FILE]

FILE is in Criteo's format (see clicks.py). Without one, the script makes up its data.
TensorFlow's servers listen on every interface, so run this on a network that you trust.
"""

import multiprocessing
import time
from typing import Any

import tensorflow as tf
from clicks import SCHEMA, data_file

# The dispatcher and every worker must load the op library, which this import does.
import rowcast.tensorflow as rtf

service = tf.data.experimental.service


def dispatch(addresses: Any) -> None:
    dispatcher = service.DispatchServer()
    addresses.put(dispatcher.target.removeprefix("grpc://"))
    dispatcher.join()


def work(dispatcher: str, addresses: Any) -> None:
    worker = service.WorkerServer(service.WorkerConfig(dispatcher))
    addresses.put("ready")
    worker.join()


def start_service(workers: int = 2) -> str:
    """Start the processes on this machine, and return the dispatcher's address."""
    context = multiprocessing.get_context("spawn")
    addresses = context.Queue()
    context.Process(target=dispatch, args=(addresses,), daemon=True).start()
    dispatcher: str = addresses.get(timeout=120)
    for _ in range(workers):
        context.Process(target=work, args=(dispatcher, addresses), daemon=True).start()
    for _ in range(workers):
        addresses.get(timeout=120)
    return dispatcher


if __name__ == "__main__":
    path, dispatcher = data_file(), start_service()
    for epoch in range(2):
        start = time.perf_counter()
        batches = rtf.dataset(path, SCHEMA, batch_size=256, shuffle=True, epoch=epoch)
        shared = batches.apply(service.distribute(service.ShardingPolicy.DYNAMIC, dispatcher))
        rows = sum(len(batch["label"]) for batch in shared)
        print(f"epoch {epoch}: {rows} rows in {time.perf_counter() - start:.1f} s")
