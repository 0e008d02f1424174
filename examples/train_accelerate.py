"""Train a click model with Accelerate, on any number of processes.

    accelerate launch examples/train_accelerate.py [FILE]

FILE is in Criteo's format (see clicks.py). Without one, the script makes up its data.
"""

import torch
from accelerate import Accelerator
from clicks import BUCKETS, SCHEMA, data_file

import rowcast.torch

accelerator = Accelerator()
model = torch.nn.EmbeddingBag(BUCKETS, 1, mode="sum")
torch.nn.init.zeros_(model.weight)
model, optimizer = accelerator.prepare(model, torch.optim.Adam(model.parameters(), 0.03))

# The dataset shards itself by rank, so do not pass it to `prepare`. Register it instead, so that
# `accelerator.save_state` stores its position too.
dataset = rowcast.torch.Dataset(data_file(), SCHEMA, batch_size=256, shuffle=True)
accelerator.register_for_checkpointing(dataset)

losses = []
for _ in range(dataset.state_dict()["epoch"], 3):
    for batch in dataset:
        ids, labels = (batch[name].to(accelerator.device) for name in ("ids", "label"))
        loss = torch.nn.functional.binary_cross_entropy_with_logits(model(ids)[:, 0], labels)
        optimizer.zero_grad()
        accelerator.backward(loss)
        optimizer.step()
        losses.append(loss.item())
accelerator.print("loss", losses[0], losses[-1])
accelerator.end_training()
