"""Train a PyTorch classifier on lists of token ids, which rowcast pads and shuffles.

    python examples/train_tokens.py [FILE]

FILE is JSON Lines with the keys "input_ids" and "label" (0 or 1). Without one, the script makes up
its data.
"""

import io
import json
import sys

import numpy as np
import torch

import rowcast as rc
import rowcast.torch

PAD = 50_257  # One past GPT-2's last id.


def made_up() -> io.BytesIO:
    rng = np.random.default_rng(0)
    rows = [
        {
            "input_ids": rng.integers(40 * label, 40 * label + 60, rng.integers(5, 80)).tolist(),
            "label": label,
        }
        for label in [0] * 2000 + [1] * 2000
    ]
    return io.BytesIO("\n".join(map(json.dumps, rows)).encode())


schema = rc.Schema(
    {
        "ids": rc.List(rc.Number("input_ids", "int64"), length=64, pad=PAD),
        "label": rc.Number("label"),
    }
)
files = sys.argv[1] if len(sys.argv) > 1 else made_up()
dataset = rowcast.torch.Dataset(files, schema, batch_size=128, shuffle=True)
model = torch.nn.Sequential(
    torch.nn.EmbeddingBag(PAD + 1, 8, padding_idx=PAD), torch.nn.Linear(8, 1)
)
optimizer = torch.optim.Adam(model.parameters(), 0.03)

losses = []
for _ in range(3):
    total = 0.0
    for batch in torch.utils.data.DataLoader(dataset, batch_size=None):
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            model(batch["ids"])[:, 0], batch["label"]
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        total += loss.item()
    losses.append(total / len(dataset))
print("loss", *losses)
