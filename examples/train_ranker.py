"""Train a ranking model in PyTorch, on batches that hold each query's documents as one list.

    python examples/train_ranker.py [FILE]

FILE is in LETOR's format, which is libsvm with a `qid:` on each line. Without one, the script
makes up its data. It prints the held-out NDCG before each epoch, and then the number of queries
that training and validation share, which is 0.
"""

import sys
from typing import Any

import numpy as np
import torch
from clicks import temporary_folder

import rowcast as rc
import rowcast.torch

LONGEST = 200


def made_up() -> str:
    rng = np.random.default_rng(0)
    path = temporary_folder() / "letor.txt"
    with path.open("w") as file:
        for query in range(300):
            for row in rng.normal(size=(rng.integers(5, 40), 8)):
                grade = np.digitize(row[0] - row[1] + rng.normal(0, 0.3), [0.5, 1.5])
                pairs = (f"{index}:{value:.3f}" for index, value in enumerate(row, 1))
                print(grade, f"qid:{query}", *pairs, file=file)
    return str(path)


path = sys.argv[1] if len(sys.argv) > 1 else made_up()
width = int(rc.read(path, limit=1000)["features"].indices.max()) + 1
schema = rc.Schema(
    {
        "grade": rc.Number("label"),
        "qid": rc.Number("qid", "int64"),
        "x": rc.Pairs(rc.Number("features", "int32"), width=width),
    }
)
# A batch is 16 queries, each padded or cut to LONGEST documents. No query is in both splits.
lists: dict[str, Any] = {
    "batch_size": 16,
    "group": "qid",
    "group_length": LONGEST,
    "split_by": "qid",
}
training = rowcast.torch.Dataset(path, schema, shuffle=True, split=(0, 0.8), **lists)
held_out = rowcast.torch.Dataset(path, schema, split=(0.8, 1), **lists)

x_stats = rc.stats(path, schema, split=(0, 0.8), split_by="qid")["x"]
mean, scale = torch.tensor(np.stack([x_stats.mean, x_stats.std + 1e-6]), dtype=torch.float32)
torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(width, 32), torch.nn.ReLU(), torch.nn.Linear(32, 1))
optimizer = torch.optim.Adam(model.parameters(), 0.003)


def scores_of(batch: dict[str, Any]) -> Any:
    # "group_mask" is False for padding, which must rank last.
    return model((batch["x"] - mean) / scale)[..., 0].masked_fill(~batch["group_mask"], -1e9)


def ndcg(batch: dict[str, Any]) -> Any:
    """Return NDCG@10 for each query that has a relevant document."""
    gains = 2 ** batch["grade"] - 1
    discounts = 1 / torch.log2(torch.arange(2, 12))
    best = gains.topk(10).values @ discounts
    return (gains.gather(1, scores_of(batch).topk(10).indices) @ discounts / best)[best > 0]


ndcgs, trained_on = [], set()
for _ in range(4):
    ndcgs.append(torch.cat([ndcg(batch) for batch in held_out]).mean().item())
    for batch in training:
        # The loss is the cross entropy between a list's normalised gains and its scores' softmax.
        targets = torch.nn.functional.normalize(2 ** batch["grade"] - 1, p=1)
        loss = torch.nn.functional.cross_entropy(scores_of(batch), targets)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        trained_on.update(batch["qid"][:, 0].tolist())
print("ndcg", *ndcgs)
print(
    "shared",
    sum(query in trained_on for batch in held_out for query in batch["qid"][:, 0].tolist()),
)
