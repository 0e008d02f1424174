"""CSV, JSON Lines and libsvm to batches of tensors, fast and exact."""

from rowcast import _core
from rowcast._decode import decode
from rowcast._errors import DecodeError
from rowcast._fields import Digits, Hash, Json, List, Lookup, Number, Pairs, Text, Time, Vocab
from rowcast._mix import Mix
from rowcast._outputs import Ragged, Sparse
from rowcast._read import infer, read, table
from rowcast._reader import Reader
from rowcast._scan import scan
from rowcast._schema import Schema
from rowcast._statistics import stats
from rowcast._token_fields import Chat, Tokens
from rowcast._vocabulary import vocabularies, vocabulary

__version__ = _core.version

__all__ = [
    "Chat",
    "DecodeError",
    "Digits",
    "Hash",
    "Json",
    "List",
    "Lookup",
    "Mix",
    "Number",
    "Pairs",
    "Ragged",
    "Reader",
    "Schema",
    "Sparse",
    "Text",
    "Time",
    "Tokens",
    "Vocab",
    "decode",
    "infer",
    "read",
    "scan",
    "stats",
    "table",
    "vocabularies",
    "vocabulary",
]

# Pickles and tracebacks then name the public place, whichever file a class moves to.
for _name in __all__:
    globals()[_name].__module__ = __name__
