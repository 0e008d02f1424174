"""Train a click model in PyTorch, on shuffled batches from rowcast.torch.Dataset.

    python examples/train_torch.py [FILE]

FILE is in Criteo's format (see clicks.py). Without one, the script makes up its data.
"""

import torch
from clicks import BUCKETS, SCHEMA, data_file

import rowcast.torch

if __name__ == "__main__":
    dataset = rowcast.torch.Dataset(data_file(), SCHEMA, batch_size=256, shuffle=True)
    # The dataset makes the batches, so the loader must not batch again.
    loader = torch.utils.data.DataLoader(dataset, batch_size=None)
    model = torch.nn.EmbeddingBag(BUCKETS, 1, mode="sum")
    torch.nn.init.zeros_(model.weight)
    optimizer = torch.optim.Adam(model.parameters(), 0.03)

    losses = []
    for _ in range(3):
        epoch_losses = []
        for batch in loader:
            logits = model(batch["ids"])[:, 0]
            loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, batch["label"])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            epoch_losses.append(loss.item())
        losses.append(sum(epoch_losses) / len(epoch_losses))
    print("loss", *losses)
