"""Delimited text to batches of tensors, fast and exact."""

from rowcast._decode import decode
from rowcast._errors import DecodeError
from rowcast._fields import Digits, Hash, List, Number, Text, Vocab
from rowcast._mix import Mix
from rowcast._outputs import Ragged
from rowcast._read import infer, read, vocabulary
from rowcast._reader import Reader
from rowcast._schema import Schema

__all__ = [
    "DecodeError",
    "Digits",
    "Hash",
    "List",
    "Mix",
    "Number",
    "Ragged",
    "Reader",
    "Schema",
    "Text",
    "Vocab",
    "decode",
    "infer",
    "read",
    "vocabulary",
]

# Pickles and tracebacks then name the public place, whichever file a class moves to.
for _name in __all__:
    globals()[_name].__module__ = __name__
