"""The server's log, on standard error."""

import logging
from functools import lru_cache

from orbcore.text import printable


@lru_cache(1)
def log_once(message: str) -> None:
    """A fault that every request meets is logged once in a row."""
    logging.getLogger("uvicorn.error").error(printable(message))
