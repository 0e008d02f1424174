"""Three epochs on a rank that torchrun started: trainers.py TRAINER FILE FOLDER SAVE_AT.

It logs each step's rows. At step SAVE_AT it saves, and two steps later it is killed.
"""

import json
import os
import signal
import sys
from pathlib import Path

import torch
from torchdata.stateful_dataloader import StatefulDataLoader

import rowcast as rc
import rowcast.torch

trainer, path, folder, save_at = *sys.argv[1:4], int(sys.argv[4])
schema = rc.Schema({"id": rc.Number(0, "int64")})
dataset = rowcast.torch.Dataset(path, schema, batch_size=100, shuffle=True)
saved = Path(folder, "saved")


def log(step, epoch, batch):
    with Path(folder, f"{os.environ['RANK']}.log").open("a") as file:
        print(json.dumps([step, epoch, batch["id"].tolist()]), file=file)
    if save_at and step == save_at + 2:
        torch.distributed.barrier()
        os.kill(os.getpid(), signal.SIGKILL)


def train_lightning():
    import lightning

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(1, 1)

        def training_step(self, batch):
            log(self.global_step + 1, self.current_epoch, batch)
            return self.layer(batch["id"].float()[:, None]).sum() * 0

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    saving = lightning.pytorch.callbacks.ModelCheckpoint(
        saved, "last", every_n_train_steps=save_at or 999
    )
    lightning.Trainer(
        accelerator="cpu",
        devices=2,
        strategy="ddp",
        max_epochs=3,
        logger=False,
        enable_progress_bar=False,
        callbacks=[saving],
    ).fit(
        Model(),
        StatefulDataLoader(dataset, batch_size=None),
        ckpt_path=None if save_at else saved / "last.ckpt",
    )


def train_accelerate(prepares_loader=False):
    import accelerate

    accelerator = accelerate.Accelerator(cpu=True)
    model = accelerator.prepare(torch.nn.Linear(1, 1))
    loader = torch.utils.data.DataLoader(dataset, batch_size=None)
    if prepares_loader:
        loader = accelerator.prepare(loader)
    accelerator.register_for_checkpointing(dataset)
    if saved.exists():
        accelerator.load_state(saved)
    state = dataset.state_dict()
    step = state["epoch"] * len(loader) + state["batch"]
    for epoch in range(state["epoch"], 3):
        for batch in loader:
            log(step := step + 1, epoch, batch)
            accelerator.backward(model(batch["id"].float()[:, None]).sum())
            if step == save_at:
                accelerator.save_state(saved)
    accelerator.end_training()


{
    "lightning": train_lightning,
    "accelerate": train_accelerate,
    "prepared": lambda: train_accelerate(True),
}[trainer]()
