"""Files as a Ray Dataset."""

from rowcast._extras import require as _require

_require("ray", "ray.data", "pyarrow")

from rowcast.ray._read import read

__all__ = ["read"]
