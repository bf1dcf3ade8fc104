"""SHA-256, without loading OpenSSL for small inputs: that takes a fifth of a cache hit's time."""

import contextlib
import importlib
import sys

# Python's own implementation is several times slower, which matters beyond this size.
_SMALL_BYTES = 1 << 19
_OWN_MODULE = "_sha2" if sys.version_info >= (3, 12) else "_sha256"


def sha256(data: bytes | memoryview) -> bytes:
    if len(data) <= _SMALL_BYTES and "hashlib" not in sys.modules:
        with contextlib.suppress(ImportError):
            return bytes(importlib.import_module(_OWN_MODULE).sha256(data).digest())
    import hashlib

    return hashlib.sha256(data).digest()
