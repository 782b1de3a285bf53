"""A program in a pseudo-terminal, and as much of a screen as prompt_toolkit draws on."""

import os
import re
import time

import pexpect
from wcwidth import width

_TOKEN = re.compile(r"\x1b\[([?\d;]*)([ A-Za-z]*?[A-Za-z])|\x1b[=>]|[^\x1b]", re.DOTALL)


class Terminal:
    def __init__(self, command, columns, lines, **variables):
        environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"} | variables
        for name in "COLUMNS", "LINES", "ORBSEEK_PROMPT":
            environment.pop(name, None)
        self._child = pexpect.spawn(
            command[0], command[1:], env=environment, dimensions=(lines, columns), encoding="utf-8"
        )
        self._child.delaybeforesend = None
        self._cells, self._row, self._column, self._drawn = {}, 0, 0, 0
        self.output, self.pid = "", self._child.pid

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._child.close(force=True)

    @property
    def screen(self):
        rows = range(max((row for row, _ in self._cells), default=0) + 1)
        columns = range(self._child.getwinsize()[1])
        return "\n".join("".join(self._cells.get((r, c), " ") for c in columns) for r in rows)

    def press(self, keys, *expected, until=lambda: True, timeout=60):
        """Returns the seconds until the screen showed all that is expected, and `until` held."""
        sent = received = time.perf_counter()
        self._child.send(keys)
        while not (all(text in self.screen for text in expected) and until()):
            assert time.perf_counter() < sent + timeout, f"No {expected} in:\n{self.screen}"
            received = self.read(0.2) or received
        return received - sent

    def read(self, timeout):
        """Returns when the output came, if any did."""
        try:
            self.output += self._child.read_nonblocking(1 << 16, timeout)
        except pexpect.TIMEOUT:
            return None
        received = time.perf_counter()
        for token in _TOKEN.finditer(self.output, self._drawn):
            if token.start() > self._drawn:  # an escape sequence that is still coming
                break
            self._drawn = token.end()
            self._control(token[1], token[2]) if token[2] else self._put(token[0])
        return received

    def resize(self, columns, lines):
        self._child.setwinsize(lines, columns)

    def wait(self):
        self.output += self._child.read()
        return self._child.wait()

    def _put(self, character):
        if character in "\r\b":
            self._column = 0 if character == "\r" else max(self._column - 1, 0)
        elif character == "\n":
            self._row += 1
        elif character.isprintable():
            for cell in [character, ""][: width(character)]:
                self._cells[self._row, self._column] = cell
                self._column += 1
            self._column = min(self._column, self._child.getwinsize()[1] - 1)

    def _control(self, numbers, letter):
        count = int(numbers) if numbers.isdigit() else 1
        here = self._row, self._column
        if letter in "AB":
            self._row = max(self._row + (count if letter == "B" else -count), 0)
        elif letter in "CD":
            self._column = max(self._column + (count if letter == "C" else -count), 0)
        elif letter == "H":
            self._row = self._column = 0
        elif letter == "K":
            for column in range(self._column, self._child.getwinsize()[1]):
                self._cells.pop((self._row, column), None)
        elif letter == "J" or numbers == "?1049":
            self._cells = {
                at: cell for at, cell in self._cells.items() if letter == "J" and at < here
            }
