"""What a page's robots rules let a search engine show of it, and until when."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from orbcore.dates import parse_date

# A date may have a comma after its weekday, or before its year.
_DATE = re.compile(r"unavailable_after\s*:\s*((?:[a-z]+,)?[^,;]*(?:,\s*\d{4}[^,;]*)?)")
_NO_SNIPPET = re.compile(r"\bnosnippet\b|\bmax-snippet\s*:\s*0+\b")
_NO_ARCHIVE = re.compile(r"\bno(?:archive|cache)\b")
_LAST_DATE = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


class DisplayRules(NamedTuple):
    nosnippet: bool = False
    noarchive: bool = False
    unavailable_after: int = 0  # Unix time; 0 is never

    @staticmethod
    @lru_cache(maxsize=256)
    def parse(rules: str) -> DisplayRules:
        """From the syntax of a robots meta tag. Of several dates, the earliest holds."""
        rules = rules.lower()
        dates = filter(None, map(_unix_time, _DATE.findall(rules)))
        return DisplayRules(
            bool(_NO_SNIPPET.search(rules)), bool(_NO_ARCHIVE.search(rules)), min(dates, default=0)
        )

    def __str__(self) -> str:
        rules = [name for name in ("nosnippet", "noarchive") if getattr(self, name)]
        if self.unavailable_after:
            date = datetime.fromtimestamp(self.unavailable_after, UTC)
            rules.append(f"unavailable_after: {date.isoformat()}")
        return ", ".join(rules)

    @property
    def hides_text(self) -> bool:
        """The whole text would be the longest of snippets."""
        return self.nosnippet or self.noarchive


def _unix_time(text: str) -> int:
    date = parse_date(text)
    return int(min(max(date.timestamp(), 1), _LAST_DATE)) if date else 0
