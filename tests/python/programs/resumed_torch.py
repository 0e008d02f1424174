"""Stops and resumes each case that it is given: resumed_torch.py FILE FOLDER CASES.

Each rank writes, for each case, the batches of a whole run and those of a run in two parts.
"""

import json
import logging
import os
import sys
import warnings
from pathlib import Path

import accelerate
import lightning
import torch
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

import rowcast as rc
import rowcast.torch

EPOCHS = 3
WORLD = int(os.environ.get("WORLD_SIZE", "1"))
path, folder = sys.argv[1], Path(sys.argv[2])
logging.disable(logging.WARNING)


def new_dataset(**options):
    schema = rc.Schema({"id": rc.Number(0, "int64")})
    return rowcast.torch.Dataset(path, schema, batch_size=100 // WORLD, shuffle=True, **options)


class Killed(BaseException):
    pass


class Model(lightning.LightningModule):
    def __init__(self, case, seen, dataset):
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)
        self.case, self.seen, self.dataset, self.dies_at = case, seen, dataset, None

    def train_dataloader(self):
        dataset, case = self.dataset or new_dataset(), self.case
        if case["loader"] == "none":
            return dataset
        kind = StatefulDataLoader if case["loader"] == "stateful" else DataLoader
        options = {"num_workers": case["workers"], "persistent_workers": "persistent" in case}
        return kind(dataset, batch_size=None, **options)

    def training_step(self, batch):
        if self.global_step == self.dies_at:
            raise Killed
        self.seen.append([self.current_epoch, batch["id"].tolist()])
        return self.layer(batch["id"].float()[:, None]).sum() * 0

    def configure_optimizers(self):
        if "estimates" in self.case:
            assert self.trainer.estimated_stepping_batches > 0
        return torch.optim.SGD(self.parameters(), 0.1)


class ValidatedModel(Model):
    def val_dataloader(self):
        return DataLoader(new_dataset(split=(0, 0.2)), batch_size=None)

    def validation_step(self, batch):
        pass


def run_lightning(case, saved):
    kept = new_dataset() if "same_dataset" in case else None

    def fit(seen, checkpoint=None, dies_at=None, every=None, **limits):
        model = (ValidatedModel if "validates" in case else Model)(case, seen, kept)
        model.dies_at = dies_at
        trainer = lightning.Trainer(
            accelerator="cpu",
            devices=WORLD,
            logger=False,
            enable_progress_bar=False,
            enable_model_summary=False,
            reload_dataloaders_every_n_epochs=case.get("reloads", 0),
            limit_train_batches=case.get("limit"),
            callbacks=[
                lightning.pytorch.callbacks.ModelCheckpoint(
                    saved, "last", every_n_train_steps=every, enable_version_counter=False
                )
            ],
            **limits,
        )
        try:
            trainer.fit(model, ckpt_path=checkpoint)
        except Killed:
            return
        if "saves_after_fit" in case:
            trainer.save_checkpoint(saved / "last.ckpt")

    whole, parts = [], []
    how, at = case["stop"]
    if how == "killed":
        fit(parts, dies_at=at, every=None if "validates" in case else at, max_epochs=EPOCHS)
    else:
        fit(parts, **{how: at})
    steps = EPOCHS * case.get("limit", 10)
    limits = {"max_steps": steps} if "resumes_by_steps" in case else {"max_epochs": EPOCHS}
    if WORLD > 1:
        torch.distributed.barrier()
    fit(parts, saved / "last.ckpt", **limits)
    kept = None
    fit(whole, max_epochs=EPOCHS)
    return whole, parts


def run_accelerate(case, saved):
    def train(seen, stop=None, done=0):
        stateful = case["loader"] == "stateful"
        settings = accelerate.DataLoaderConfiguration(use_stateful_dataloader=stateful)
        accelerator = accelerate.Accelerator(cpu=True, dataloader_config=settings)
        accelerator.prepare(torch.nn.Linear(1, 1))
        dataset = new_dataset()
        loader = DataLoader(dataset, batch_size=None, num_workers=case["workers"])
        if case["loader"] != "plain":
            loader = accelerator.prepare(loader)
        if not stateful and "unregistered" not in case:
            accelerator.register_for_checkpointing(dataset)
        if done:
            accelerator.load_state(saved)
        first = done // 10 if stateful or "skips" in case else dataset.state_dict()["epoch"]
        for epoch in range(first, EPOCHS):
            skips = done % 10 if "skips" in case and epoch == first else 0
            wraps = skips or ("skips_none" in case and done and epoch == first)
            for batch in accelerator.skip_first_batches(loader, skips) if wraps else loader:
                seen.append([epoch, batch["id"].tolist()])
                if len(seen) == stop:
                    accelerator.save_state(saved)
                    return accelerator.wait_for_everyone()
        return None

    whole, parts = [], []
    train(whole)
    train(parts, stop=case["stop"][1])
    train(parts, done=case["stop"][1])
    return whole, parts


if __name__ == "__main__":
    results = []
    for number, case in enumerate(json.loads(sys.argv[3])):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            run = run_lightning if case["trainer"] == "lightning" else run_accelerate
            whole, parts = run(case, folder / str(number))
        warned = [str(each.message) for each in caught if "rowcast: " in str(each.message)]
        results.append({"whole": whole, "parts": parts, "warned": warned})
    (folder / f"rank{os.environ.get('RANK', '0')}.json").write_text(json.dumps(results))
