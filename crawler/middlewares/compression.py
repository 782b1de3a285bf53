"""Undoes Content-Encoding. Scrapy's middleware takes half of a cut stream for a whole page, and
gives up at `identity`."""

from scrapy import Request
from scrapy.http import Response

from crawler.compression import DAMAGED, MAX_ENCODINGS, decompress
from crawler.exchange import FetchError
from crawler.middlewares.base import Middleware
from crawler.records import FetchFailure
from crawler.responses import size_limit, too_large
from orbcore.store.crawl_records import Outcome

ENCODINGS = "gzip, deflate, br, zstd"


class CompressionMiddleware(Middleware):
    def process_response(self, request: Request, response: Response) -> Response:
        named = b",".join(response.headers.getlist(b"Content-Encoding")).lower().split(b",")
        if not (named[0] and response.body):
            return response
        limit = size_limit(self.spider.exchange(request).wanted, self.spider.config)
        body = response.body
        for encoding in named[::-1][:MAX_ENCODINGS]:
            try:
                body = decompress(encoding.strip(), body, limit + 1)
            except DAMAGED:
                detail = "its compressed body is damaged or cut short"
                raise FetchError(FetchFailure(Outcome.FAILED, "broken response", detail)) from None
            if len(body) > limit:
                raise FetchError(too_large(limit))
        del response.headers["Content-Encoding"]
        return response.replace(body=body)
