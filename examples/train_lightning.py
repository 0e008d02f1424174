"""Train a click model with Lightning, on any number of devices.

    python examples/train_lightning.py [FILE]

FILE is in Criteo's format (see clicks.py). Without one, the script makes up its data.
"""

from typing import Any

import lightning
import torch
from clicks import BUCKETS, SCHEMA, data_file
from torchdata.stateful_dataloader import StatefulDataLoader

import rowcast.torch


class Model(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.weights = torch.nn.EmbeddingBag(BUCKETS, 1, mode="sum")
        torch.nn.init.zeros_(self.weights.weight)
        self.losses: list[float] = []

    def training_step(self, batch: dict[str, Any]) -> Any:
        logits = self.weights(batch["ids"])[:, 0]
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, batch["label"])
        self.losses.append(loss.item())
        return loss

    def configure_optimizers(self) -> Any:
        return torch.optim.Adam(self.parameters(), 0.03)


if __name__ == "__main__":
    # The dataset shards itself by rank. StatefulDataLoader lets Lightning's checkpoints store
    # the dataset's position.
    dataset = rowcast.torch.Dataset(data_file(), SCHEMA, batch_size=256, shuffle=True)
    trainer = lightning.Trainer(max_epochs=3, barebones=True)
    trainer.fit(model := Model(), StatefulDataLoader(dataset, batch_size=None))
    print("loss", model.losses[0], model.losses[-1])
