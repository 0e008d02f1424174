"""Files as a Ray Dataset."""

from rowcast.ray._read import read

__all__ = ["read"]
