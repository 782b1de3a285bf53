"""SIGTERM, as a service manager sends it."""

import signal
from typing import NoReturn, Self


class Termination:
    """Within it, SIGTERM unwinds the program as Ctrl-C does."""

    asked = False

    def __enter__(self) -> Self:
        self._before = signal.signal(signal.SIGTERM, self._interrupt)
        return self

    def __exit__(self, *exception: object) -> None:
        signal.signal(signal.SIGTERM, self._before)

    def _interrupt(self, *_: object) -> NoReturn:
        self.asked = True
        raise KeyboardInterrupt
