"""Train a click model in JAX, straight from the NumPy batches of rc.Reader.

    python examples/train_jax.py [FILE]

FILE is in Criteo's format (see clicks.py). Without one, the script makes up its data.
"""

from typing import Any

import jax
import jax.numpy as jnp
from clicks import BUCKETS, SCHEMA, data_file

import rowcast as rc


def loss_of(weights: Any, batch: dict[str, Any]) -> Any:
    logits = weights[batch["ids"]].sum(axis=1)
    return jnp.mean(jnp.logaddexp(0, logits) - batch["label"] * logits)


@jax.jit
def step(weights: Any, batch: dict[str, Any]) -> tuple[Any, Any]:
    loss, gradient = jax.value_and_grad(loss_of)(weights, batch)
    return weights - gradient, loss


# drop_remainder gives every batch the same shape, so JAX compiles `step` only once.
reader = rc.Reader(data_file(), SCHEMA, batch_size=256, shuffle=True, drop_remainder=True)
weights = jnp.zeros(BUCKETS)
losses = []
for _ in range(3):
    for batch in reader:
        weights, loss = step(weights, batch)
    losses.append(float(loss))
print("loss", *losses)
