"""rowcast for ONNX Runtime: models whose input is raw lines."""

from rowcast.onnx._export import export, library_path

__all__ = ["export", "library_path"]

export.__module__ = library_path.__module__ = __name__
