"""Makes Ctrl-C and SIGTERM reliable.

Python raises KeyboardInterrupt wherever the main thread happens to be. In a finalizer or a
callback from C it is printed and lost, and while a lock is being taken it leaves that lock held,
so that other threads wait for ever. Numba does both all the time while it loads code.
"""

import signal
import sys
import threading
from collections.abc import Callable
from types import FrameType

RETRY_SECONDS = 0.02
_UNSAFE_FUNCTIONS = {"__del__", "__enter__", "__exit__", "acquire", "release"}


class ReliableInterrupts:
    """Within it, a signal's handler waits for a safe moment, and what it raises is raised again
    until it has left the block. The handlers are put back at the end."""

    def __enter__(self) -> None:
        self._handlers: dict[int, Callable[[int, FrameType | None], object]] = {}
        self._pending: int | None = None
        self._raised: BaseException | None = None
        self._outer_exception, self._outer_frame = sys.exception(), sys._getframe(1)
        if threading.current_thread() is not threading.main_thread():
            return  # signals are handled on the main thread alone
        for number in signal.SIGINT, signal.SIGTERM:
            handler = signal.getsignal(number)
            nested = isinstance(getattr(handler, "__self__", None), ReliableInterrupts)
            if callable(handler) and not nested:
                self._handlers[number] = handler
                signal.signal(number, self._handle)
        if self._handlers:
            self._finished = threading.Event()
            self._retrier = threading.Thread(target=self._retry, name="interrupts", daemon=True)
            self._retrier.start()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if not self._handlers:
            return
        self._finished.set()
        self._retrier.join()
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        unwinding = error is not None and error is self._raised
        if self._pending and not unwinding:
            self._deliver(self._pending, None)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        self._pending = number
        cleaning_up = sys.exception() is not self._outer_exception
        if not cleaning_up and self._is_safe(frame):
            self._deliver(number, frame)

    def _deliver(self, number: int, frame: FrameType | None) -> None:
        if self._raised:
            raise self._raised
        self._pending = None
        try:
            self._handlers[number](number, frame)
        except BaseException as error:
            self._raised, self._pending = error, number
            raise

    def _retry(self) -> None:
        while not self._finished.wait(RETRY_SECONDS):
            if number := self._pending:
                signal.pthread_kill(threading.main_thread().ident or 0, number)

    def _is_safe(self, frame: FrameType | None) -> bool:
        while frame and frame is not self._outer_frame:
            module = frame.f_globals.get("__name__", "")
            if frame.f_code.co_name in _UNSAFE_FUNCTIONS or module.startswith("llvmlite"):
                return False
            frame = frame.f_back
        return True
