"""A run that is stopped and resumed sees the batches of one that is not, in the real trainers.

An epoch has ten batches. docs/training.md has this table in words.
"""

import json
import os
import sys

import pytest

from helpers import PROGRAMS, loopback_only, run

pytestmark = pytest.mark.integration


def case(trainer, loader, workers, stop, *flags, **options):
    flags = dict.fromkeys(flags, True)
    return dict(trainer=trainer, loader=loader, workers=workers, stop=stop, **flags, **options)


LOADERS = [(loader, workers) for loader in ("plain", "stateful") for workers in (0, 2)]
LIGHTNING = [
    case("lightning", *loader, *stop)
    for loader in LOADERS
    for stop in [
        [("max_steps", 13)],
        [("max_steps", 13), "resumes_by_steps"],
        [("max_steps", 10), "resumes_by_steps"],
        [("max_epochs", 1)],
        [("killed", 13)],
        [("killed", 20)],
    ]
]
LIGHTNING_OTHERWISE = [
    case("lightning", "none", 0, ("max_steps", 13)),
    case("lightning", "none", 0, ("killed", 10)),
    case("lightning", "plain", 2, ("max_steps", 13), "persistent"),
    case("lightning", "plain", 0, ("max_steps", 13), "same_dataset"),
    case("lightning", "stateful", 0, ("max_steps", 13), "saves_after_fit"),
    case("lightning", "stateful", 0, ("max_steps", 13), "estimates"),
    case("lightning", "stateful", 2, ("killed", 10), "validates"),
    case("lightning", "stateful", 0, ("max_steps", 13), "validates"),
    case("lightning", "stateful", 0, ("max_steps", 8), "resumes_by_steps", limit=4),
    case("lightning", "plain", 0, ("max_epochs", 1), reloads=1),
    case("lightning", "plain", 2, ("max_steps", 13), "persistent", reloads=1),
    case("lightning", "stateful", 2, ("max_epochs", 1), "same_dataset", reloads=2),
]
ACCELERATE = [
    case("accelerate", loader, workers, ("killed", step))
    for loader in ("plain", "prepared", "stateful")
    for workers in (0, 2)
    for step in (13, 19, 20)
]
ACCELERATE_SKIPPING = [
    case("accelerate", "plain", 0, ("killed", 13), "skips"),
    case("accelerate", "prepared", 0, ("killed", 13), "skips"),
    case("accelerate", "plain", 0, ("killed", 10), "skips", "skips_none"),
    case("accelerate", "plain", 2, ("killed", 10), "skips", "skips_none"),
    case("accelerate", "plain", 0, ("killed", 10), "skips", cure="set_epoch"),
    case("accelerate", "prepared", 0, ("killed", 13), "skips", "unregistered", cure="register_for"),
]
KERAS = [
    case("keras", "plain", 0, ("epochs", 2)),
    case("keras", "mapped", 0, ("killed", 10)),
    case("keras", "filtered", 0, ("epochs", 2)),
    case("keras", "repeated", 0, ("killed", 14)),
    case("keras", "mapped", 0, ("state", 7)),
    case("keras", "filtered", 0, ("state", 7), cure="without state="),
    case("keras", "plain", 0, ("killed", 13), every=4, cure='save_freq="epoch"'),
]
# Each group is one launch: its program, ranks, Keras backend and cases.
GROUPS = {
    "lightning": ("torch", 1, "", LIGHTNING + LIGHTNING_OTHERWISE),
    "lightning on two ranks": ("torch", 2, "", LIGHTNING[::6] + LIGHTNING[3::6] + LIGHTNING[5::6]),
    "accelerate": ("torch", 1, "", ACCELERATE + ACCELERATE_SKIPPING),
    "accelerate on two ranks": ("torch", 2, "", ACCELERATE[:12:2]),
    "keras": ("keras", 1, "tensorflow", KERAS),
    "keras on jax": ("keras", 1, "jax", KERAS),
}


@pytest.mark.timeout(900)
@pytest.mark.parametrize("group", GROUPS)
def test_a_resumed_run_sees_the_same_batches(write, tmp_path, group):
    program, ranks, backend, cases = GROUPS[group]
    path = write("".join(f"{row}\n" for row in range(1000)))
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node", ranks]
    launcher += ["--master-addr", "127.0.0.1", "--master-port", 29500]
    run(
        *loopback_only(),
        sys.executable,
        *launcher * (ranks > 1),
        *(PROGRAMS / f"resumed_{program}.py", path, tmp_path, json.dumps(cases)),
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo", "KERAS_BACKEND": backend},
    )
    results = [json.loads(path.read_text()) for path in tmp_path.glob("rank*.json")]
    assert len(results) == ranks
    wrong = []
    for given, *found in zip(cases, *results, strict=True):
        warned = [text for text in found[0]["warned"] if "out of prepare" not in text]
        if "cure" in given:
            is_right = any(given["cure"] in text for text in warned)
        else:
            is_right = not warned and all(rank["parts"] == rank["whole"] != [] for rank in found)
        if program == "torch" and "limit" not in given:
            epochs = [
                [row for rank in found for at, rows in rank["whole"] if at == epoch for row in rows]
                for epoch in range(3)
            ]
            is_right &= all(sorted(rows) == list(range(1000)) for rows in epochs)
            is_right &= epochs[0] != epochs[1] != epochs[2]
        wrong += [] if is_right else [given]
    assert not wrong, "\n".join(map(str, wrong))
