"""Train with Ray Train, lose a worker, and resume on a different number of workers.

    python examples/train_ray.py

The first run has two workers, and kills one of them on purpose. The second resumes from the last
checkpoint with three. The script then shows that each made-up row was seen once in each epoch.
"""

import os
import signal
import tempfile
from typing import Any

import ray.train
import ray.train.torch
import torch
from clicks import BUCKETS, made_up_rows, temporary_folder

import rowcast as rc
import rowcast.torch

EPOCHS = 2
ROWS = 4000
SCHEMA = rc.Schema(
    {"row": rc.Number(0, "int64"), "label": rc.Number(1), "ids": rc.Hash(range(15, 41), BUCKETS)}
)


def save(parts: dict[str, Any], seen: torch.Tensor) -> None:
    seen = seen.clone()
    torch.distributed.all_reduce(seen)
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = None
        # The dataset's state is the same on every rank, and loads on any number of workers.
        if torch.distributed.get_rank() == 0:
            states = {name: part.state_dict() for name, part in parts.items()}
            torch.save({**states, "seen": seen}, f"{folder}/state.pt")
            checkpoint = ray.train.Checkpoint.from_directory(folder)
        ray.train.report({"least": int(seen.min()), "most": int(seen.max())}, checkpoint)


def train(config: dict[str, Any]) -> None:
    # Ray has set up torch.distributed, so the dataset takes this worker's share by itself.
    dataset = rowcast.torch.Dataset(config["path"], SCHEMA, batch_size=100, shuffle=True, threads=1)
    model = ray.train.torch.prepare_model(torch.nn.EmbeddingBag(BUCKETS, 1, mode="mean"))
    optimizer = torch.optim.Adam(model.parameters(), 0.03)
    parts = {"dataset": dataset, "model": model, "optimizer": optimizer}
    rank = torch.distributed.get_rank()
    seen = torch.zeros(ROWS, dtype=torch.int64)  # Only to show that no row is lost or repeated.
    if checkpoint := ray.train.get_checkpoint():
        with checkpoint.as_directory() as folder:
            saved = torch.load(f"{folder}/state.pt")
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        seen += saved["seen"] if rank == 0 else 0

    for _ in range(dataset.state_dict()["epoch"], EPOCHS):
        for step, batch in enumerate(dataset, 1):
            logits = model(batch["ids"])[:, 0]
            loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, batch["label"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            seen[batch["row"]] += 1
            if step % 8 == 0:
                save(parts, seen)
            if step == config["fatal_step"] and rank == 1:
                os.kill(os.getpid(), signal.SIGKILL)
        save(parts, seen)


if __name__ == "__main__":
    # On a cluster, the data and the checkpoints go where every node sees them.
    folder = temporary_folder()
    path = folder / "clicks.tsv"
    path.write_text("".join(f"{at}\t{row}\n" for at, row in enumerate(made_up_rows())))
    for workers, fatal_step in ((2, 19), (3, None)):
        trainer = ray.train.torch.TorchTrainer(
            train,
            train_loop_config={"path": str(path), "fatal_step": fatal_step},
            scaling_config=ray.train.ScalingConfig(
                num_workers=workers, resources_per_worker={"CPU": 0.5}
            ),
            # A run with the same name resumes from the last checkpoint.
            run_config=ray.train.RunConfig(name="clicks", storage_path=str(folder)),
        )
        try:
            seen = trainer.fit().metrics
            print(f"{workers} workers: finished")
        except ray.train.TrainingFailedError:
            print(f"{workers} workers: stopped")
    print(f"each row was seen {seen['least']} to {seen['most']} times in {EPOCHS} epochs")
