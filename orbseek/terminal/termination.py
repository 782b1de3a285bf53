"""SIGTERM, as a service manager sends it."""

import signal
from time import monotonic
from typing import Self

ECHO = 1.0  # seconds; `timeout`, for one, signals a process and then its whole group


class Termination:
    """Within it, SIGTERM unwinds the program as Ctrl-C does. Its echo must not cut that short."""

    asked = False
    _deaf_until = 0.0

    def __enter__(self) -> Self:
        self._before = signal.signal(signal.SIGTERM, self._interrupt)
        return self

    def __exit__(self, *exception: object) -> None:
        if not self.asked:
            signal.signal(signal.SIGTERM, self._before)

    def _interrupt(self, *_: object) -> None:
        if monotonic() >= self._deaf_until:
            self.asked, self._deaf_until = True, monotonic() + ECHO
            raise KeyboardInterrupt
