"""Compress data into the text that a page carries. ``scripts/packed.js`` undoes it."""

import base64
import json
import zlib
from typing import Any


def packed_bytes(content: bytes) -> str:
    """Deflate bytes, and encode them in letters that mean nothing to HTML."""
    return base64.b64encode(zlib.compress(content)).decode()


def packed(value: Any) -> str:
    """Pack anything that JSON can hold."""
    return packed_bytes(json.dumps(value, separators=(",", ":"), allow_nan=False).encode())
