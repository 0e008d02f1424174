"""rowcast for PyTorch. Nothing is compiled against it."""

from rowcast.torch._dataset import Dataset

__all__ = ["Dataset"]

Dataset.__module__ = __name__
