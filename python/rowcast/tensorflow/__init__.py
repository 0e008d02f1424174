"""rowcast for TensorFlow: `import rowcast.tensorflow as rtf`."""

from rowcast._extras import require as _require

_require("tensorflow", "tensorflow")

from rowcast.tensorflow._dataset import dataset
from rowcast.tensorflow._decode import decode, fextract
from rowcast.tensorflow._decode_csv import decode_csv
from rowcast.tensorflow._library import library_path
from rowcast.tensorflow._make_csv_dataset import make_csv_dataset
from rowcast.tensorflow._serving import Decode, export

__all__ = [
    "Decode",
    "dataset",
    "decode",
    "decode_csv",
    "export",
    "fextract",
    "library_path",
    "make_csv_dataset",
]
