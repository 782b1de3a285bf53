"""Zstandard for any thread: its contexts are costly to make, and cannot be shared."""

import threading

import zstandard

LEVEL = 1


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(LEVEL).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


zstd = _Contexts()
