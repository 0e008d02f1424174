"""rowcast for PyTorch. Nothing is compiled against it."""

from rowcast._extras import require as _require

_require("torch", "torch")

from rowcast.torch._dataset import Dataset
from rowcast.torch._decode import decode

__all__ = ["Dataset", "decode"]

Dataset.__module__ = decode.__module__ = __name__
