"""Stand-ins for a Trainer's DataLoaders. The dataset batches, shards and resumes by itself."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import torch
import torch.utils.data

from rowcast._errors import warn
from rowcast._outputs import Batch
from rowcast._token_fields import Tokens
from rowcast.torch import Dataset

IGNORED_LABEL = -100


class Filler(dict[str, Any]):
    """Stands in for an empty batch. Every rank must take the step, and models need a row."""


def flattened(batch: Batch) -> Batch:
    """Reshape a packed batch to one row, and add the documents' bounds for flash attention."""
    flat = {name: tensor.reshape(1, -1) for name, tensor in batch.items()}
    positions = flat["position_ids"][0]
    edges = torch.cat([(positions == 0).nonzero()[:, 0], torch.tensor([len(positions)])]).int()
    longest = int(edges.diff().max())
    sides = {"cu_seq_lens_q": edges, "cu_seq_lens_k": edges}
    return flat | sides | {"max_length_q": longest, "max_length_k": longest}


def _mask_of(ids: Any, field: Any) -> Any:
    """Return the attention mask of padded ids.

    Only the run of pad ids at one end is padding, since the same id may also end a turn.
    """
    is_token = (ids != field._bound.pad).long()
    # The end token that the field appends may be the pad id too.
    ends_like_padding = isinstance(field, Tokens) and field._end_id() == field._bound.pad
    if getattr(field, "pad_side", "right") == "left":
        is_token[:, -1] |= ends_like_padding
        return is_token.cummax(1).values
    mask = is_token.flip(1).cummax(1).values.flip(1)
    return torch.nn.functional.pad(mask[:, :-1], (1, 0), value=1) if ends_like_padding else mask


class Loader:
    """Yields one pass of batches in the form that the model takes. Evaluation uses it as it is."""

    def __init__(self, dataset: Dataset, arguments: Any, model: Any) -> None:
        self.data = dataset
        self._loader = torch.utils.data.DataLoader(
            dataset,
            batch_size=None,
            num_workers=arguments.dataloader_num_workers,
            pin_memory=arguments.dataloader_pin_memory and arguments.device.type == "cuda",
            prefetch_factor=arguments.dataloader_prefetch_factor,
            multiprocessing_context=arguments.dataloader_multiprocessing_context,
            # Without its own generator, each pass would draw from the one that dropout uses.
            generator=torch.Generator(),
        )
        self._is_packed = dataset._options.pack is not None
        attention = getattr(getattr(model, "config", None), "_attn_implementation", None)
        self._flattens = self._is_packed and "flash" in (attention or "")
        inner = model.get_base_model() if hasattr(model, "get_base_model") else model
        takes = inspect.signature(inner.forward).parameters
        self._extras = {"use_cache": False} if self._is_packed and "use_cache" in takes else {}
        fields = dataset._schema.fields
        is_padded = not self._is_packed and "input_ids" in dataset._schema._tokenizers
        needs_mask = is_padded and "attention_mask" in takes and "attention_mask" not in fields
        self._padded_field = fields["input_ids"] if needs_mask else None
        if self._is_packed and "position_ids" not in takes:
            warn(
                f"{type(inner).__name__} takes no position_ids, so packed documents see those "
                "before them; to keep them apart, use length= in place of pack="
            )

    def __len__(self) -> int:
        return self.data.num_batches()

    def __iter__(self) -> Iterator[Batch]:
        self.data.set_epoch(0)
        return map(self._for_model, self._loader)

    def _for_model(self, batch: Batch) -> Batch:
        for name, value in batch.items():
            if not isinstance(value, torch.Tensor):
                raise TypeError(
                    f"a Trainer needs tensors, and {name!r} is ragged or text; "
                    "set pack= on the dataset, or length= on the field"
                )
        is_empty = len(next(iter(batch.values()))) == 0
        if is_empty:
            batch = {name: empty.new_zeros(1, *empty.shape[1:]) for name, empty in batch.items()}
            # Ignore the filler row's labels, so that it adds nothing to the count of tokens.
            if "labels" in batch and batch["labels"].dtype == torch.int64:
                batch["labels"].fill_(IGNORED_LABEL)
        if self._padded_field is not None:
            batch["attention_mask"] = _mask_of(batch["input_ids"], self._padded_field)
        batch = (flattened(batch) if self._flattens else batch) | self._extras
        return Filler(batch) if is_empty else batch


class TrainingLoader(Loader):
    """A stream of batches across epochs. Each of the Trainer's epochs takes the next `len` of them.

    A Trainer derives its position from its count of steps, which is wrong once the world size, the
    batch size or the accumulation has changed. So this loader keeps its own position.
    """

    def __init__(self, dataset: Dataset, arguments: Any, model: Any) -> None:
        super().__init__(dataset, arguments, model)
        self.skipped = 0
        """How many batches of the Trainer's next epoch were used before it resumed."""
        self._count = dataset.num_batches()
        self._epoch = self._taken = 0
        self._batches: Iterator[Batch] | None = None

    def __len__(self) -> int:
        return self._count

    def state(self) -> dict[str, Any]:
        return self.data.state_at(self._epoch, self._taken)

    def start_at(self, state: Mapping[str, Any]) -> None:
        self.data.load_state_dict(state)
        self._epoch, self._taken, self._batches = state["epoch"], 0, None

    def close(self) -> None:
        """End the pass, which then reports the records that it skipped."""
        self._batches = None

    def __iter__(self) -> Iterator[Batch]:
        left, self.skipped = self._count - self.skipped, 0
        while left > 0:
            if self._batches is None:
                self.data.set_epoch(self._epoch)
                self._batches = iter(self._loader)
            if (batch := next(self._batches, None)) is None:
                self._epoch, self._taken, self._batches = self._epoch + 1, 0, None
                continue
            self._taken += 1
            left -= 1
            yield self._for_model(batch)
