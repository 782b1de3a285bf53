"""A URL is stored and shown without its secrets. They are held in memory, for its request."""

from crawler.records import FetchFailure, Page, Result
from orbcore.secrets import redact, without_secrets
from orbcore.store.crawl_records import Outcome


class SecretUrls:
    def __init__(self, of_seeds: dict[str, str]) -> None:
        self._as_sent = dict(of_seeds)  # by the URL as it is stored
        self._private: set[str] = set()  # those whose secret came from behind a login

    def as_sent(self, url: str) -> str:
        return self._as_sent.get(url, url)

    def remember(self, written: str) -> str:
        """Returns the URL as it is stored."""
        url = without_secrets(written)
        if url != written:
            self._as_sent.setdefault(url, written)
        return url

    def take_from(self, url: str, result: Result) -> Result:
        """The result of a request for `url`, with no secret left in it."""
        if isinstance(result, Page):
            result.fetched.login |= url in self._private
            for stored, written in (result.secret_urls or {}).items():
                self._as_sent.setdefault(stored, written)
                if result.fetched.login:
                    self._private.add(stored)
        elif isinstance(result, FetchFailure) and result.outcome is Outcome.REDIRECTED:
            if without_secrets(result.detail) == url:  # it adds a token, or has made it a cookie
                self._as_sent.pop(url, None)
            target = self.remember(result.detail)
            if url in self._private:
                self._private.add(target)
            return result._replace(detail=target)
        elif isinstance(result, FetchFailure) and result.detail:
            return result._replace(detail=redact(result.detail))
        return result
