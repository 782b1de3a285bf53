"""SIGTERM, as a service manager sends it."""

import signal
from time import monotonic
from typing import Self

REPEAT_SECONDS = 1.0  # `timeout`, for one, signals a process and then its whole group


class Terminated(KeyboardInterrupt):
    """For code that goes on after a Ctrl-C, and must not after this."""


class Termination:
    """Within it, SIGTERM unwinds the program as Ctrl-C does. A quick repeat is ignored."""

    asked = False
    _ignore_until = 0.0

    def __enter__(self) -> Self:
        self._before = signal.signal(signal.SIGTERM, self._interrupt)
        return self

    def __exit__(self, *exception: object) -> None:
        if not self.asked:
            signal.signal(signal.SIGTERM, self._before)

    def _interrupt(self, *_: object) -> None:
        if monotonic() >= self._ignore_until:
            self.asked, self._ignore_until = True, monotonic() + REPEAT_SECONDS
            raise Terminated
