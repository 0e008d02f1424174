"""Train a click model with torchrec, whose KeyedJaggedTensor takes rowcast's lists with no copy.

    python examples/train_torchrec.py [FILE]

FILE is in Criteo's format (see clicks.py). Without one, the script makes up its data.
"""

import torch
import torchrec
from clicks import BUCKETS, SCHEMA, data_file

import rowcast as rc
import rowcast.torch

# A cell may hold several ids separated by "|", or none.
schema = SCHEMA.replace({"ids": rc.List(rc.Hash(range(14, 40), BUCKETS), "|")})
keys = [f"c{column}" for column in range(14, 40)]
tables = [
    torchrec.EmbeddingBagConfig(
        name=key, feature_names=[key], num_embeddings=BUCKETS, embedding_dim=4
    )
    for key in keys
]
bags = torchrec.EmbeddingBagCollection(tables=tables)
top = torch.nn.Linear(4 * len(keys), 1)
optimizer = torch.optim.Adam([*bags.parameters(), *top.parameters()], 0.03)

dataset = rowcast.torch.Dataset(data_file(), schema, batch_size=256, shuffle=True)
losses = []
for _ in range(3):
    total = 0.0
    for batch in dataset:
        ids = torchrec.KeyedJaggedTensor.from_offsets_sync(keys, *batch["ids"])
        assert ids.values().data_ptr() == batch["ids"].values.data_ptr(), "it was copied"
        logits = top(bags(ids).values())[:, 0]
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, batch["label"])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        total += loss.item()
    losses.append(total / len(dataset))
print("loss", *losses)
