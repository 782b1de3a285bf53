"""Undoes one Content-Encoding, within a limit of size."""

import zlib
from compression import zstd
from contextlib import suppress
from typing import Any

import brotli

MAX_ENCODINGS = 3
MAX_STREAMS = 1000  # end to end, in one body
DAMAGED = (zlib.error, zstd.ZstdError, brotli.error, EOFError)

_GZIP, _RAW_DEFLATE = zlib.MAX_WBITS | 16, -zlib.MAX_WBITS


def decompress(encoding: bytes, body: bytes, limit: int) -> bytes:
    """It stops at about `limit` bytes. As in browsers, an unknown encoding is taken for none."""
    match encoding:
        case b"gzip" | b"x-gzip":
            return _streams(lambda: zlib.decompressobj(_GZIP), b"\x1f\x8b", body, limit)
        case b"zstd":
            return _streams(zstd.ZstdDecompressor, b"\x28\xb5\x2f\xfd", body, limit)
        case b"deflate":
            with suppress(zlib.error):
                return _stream(zlib.decompressobj(), body, limit)
            return _stream(zlib.decompressobj(_RAW_DEFLATE), body, limit)
        case b"br":
            decompressor = brotli.Decompressor()
            plain: bytes = decompressor.process(body, output_buffer_limit=limit)
            if len(plain) < limit and not decompressor.is_finished():
                raise EOFError
            return plain
    return body


def _streams(new_decompressor: Any, magic: bytes, body: bytes, limit: int) -> bytes:
    """Whatever follows the last stream is ignored."""
    parts = []
    for _ in range(MAX_STREAMS):
        decompressor = new_decompressor()
        parts.append(_stream(decompressor, body, limit))
        body, limit = decompressor.unused_data, limit - len(parts[-1])
        if limit <= 0 or not body.startswith(magic):
            return b"".join(parts)
    raise EOFError


def _stream(decompressor: Any, body: bytes, limit: int) -> bytes:
    plain: bytes = decompressor.decompress(body, limit)
    if len(plain) < limit and not decompressor.eof:
        raise EOFError
    return plain
