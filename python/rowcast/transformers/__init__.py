"""Hugging Face's Trainer, for a `rowcast.torch.Dataset`."""

from rowcast._extras import require as _require

_require("transformers", "torch", "transformers", "accelerate")

from rowcast.transformers._trainer import Trainer, TrainerMixin

__all__ = ["Trainer", "TrainerMixin"]

for _name in __all__:
    globals()[_name].__module__ = __name__
