"""Two ranks that Lightning starts by itself, and their threads: launched_by_lightning.py FILE."""

import sys
from pathlib import Path

import lightning
import torch

import rowcast as rc
import rowcast.torch


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)

    def training_step(self, batch):
        names = [(task / "comm").read_text() for task in Path("/proc/self/task").iterdir()]
        print("threads:", names.count("rowcast\n"), flush=True)
        return self.layer(batch["x"]).sum()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.0)


dataset = rowcast.torch.Dataset(sys.argv[1], rc.Schema({"x": rc.Number([0])}), batch_size=1000)
quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar"], False)
trainer = lightning.Trainer(accelerator="cpu", devices=2, strategy="ddp", max_steps=1, **quiet)
trainer.fit(Model(), torch.utils.data.DataLoader(dataset, batch_size=None))
