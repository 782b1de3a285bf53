"""Undoes Content-Encoding. Scrapy's middleware takes half of a cut stream for a whole page, and
gives up at `identity`."""

import zlib
from compression import zstd
from contextlib import suppress
from typing import Any

import brotli
from scrapy import Request
from scrapy.http import Response

from crawler.exchange import FetchError
from crawler.middlewares.base import Middleware
from crawler.records import FetchFailure
from crawler.responses import size_limit, too_large
from orbcore.store.crawldb import Outcome

ENCODINGS = "gzip, deflate, br, zstd"
MAX_ENCODINGS = 3
MAX_STREAMS = 1000  # end to end, in one body

_GZIP, _RAW_DEFLATE = zlib.MAX_WBITS | 16, -zlib.MAX_WBITS
_DAMAGED = (zlib.error, zstd.ZstdError, brotli.error, EOFError)


class CompressionMiddleware(Middleware):
    def process_response(self, request: Request, response: Response) -> Response:
        named = b",".join(response.headers.getlist(b"Content-Encoding")).lower().split(b",")
        if not (named[0] and response.body):
            return response
        limit = size_limit(self.spider.exchange(request).wanted, self.spider.config)
        body = response.body
        for encoding in named[::-1][:MAX_ENCODINGS]:
            try:
                body = _decompress(encoding.strip(), body, limit + 1)
            except _DAMAGED:
                detail = "its compressed body is damaged or cut short"
                raise FetchError(FetchFailure(Outcome.FAILED, "broken response", detail)) from None
            if len(body) > limit:
                raise FetchError(too_large(limit))
        del response.headers["Content-Encoding"]
        return response.replace(body=body)


def _decompress(encoding: bytes, body: bytes, most: int) -> bytes:
    """It stops at about `most` bytes. As in browsers, an unknown encoding is taken for none."""
    match encoding:
        case b"gzip" | b"x-gzip":
            return _streams(lambda: zlib.decompressobj(_GZIP), b"\x1f\x8b", body, most)
        case b"zstd":
            return _streams(zstd.ZstdDecompressor, b"\x28\xb5\x2f\xfd", body, most)
        case b"deflate":
            with suppress(zlib.error):
                return _stream(zlib.decompressobj(), body, most)
            return _stream(zlib.decompressobj(_RAW_DEFLATE), body, most)
        case b"br":
            decompressor = brotli.Decompressor()
            plain: bytes = decompressor.process(body, output_buffer_limit=most)
            if len(plain) < most and not decompressor.is_finished():
                raise EOFError
            return plain
    return body


def _streams(new_decompressor: Any, magic: bytes, body: bytes, most: int) -> bytes:
    """Whatever follows the last stream is ignored."""
    parts = []
    for _ in range(MAX_STREAMS):
        decompressor = new_decompressor()
        parts.append(_stream(decompressor, body, most))
        body, most = decompressor.unused_data, most - len(parts[-1])
        if most <= 0 or not body.startswith(magic):
            return b"".join(parts)
    raise EOFError


def _stream(decompressor: Any, body: bytes, most: int) -> bytes:
    plain: bytes = decompressor.decompress(body, most)
    if len(plain) < most and not decompressor.eof:
        raise EOFError
    return plain
