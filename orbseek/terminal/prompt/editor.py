"""The live prompt's input line and keys."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from prompt_toolkit import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import Completer, ThreadedCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_completions
from prompt_toolkit.formatted_text import StyleAndTextTuples, fragment_list_width
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import (
    BufferControl,
    Float,
    FloatContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    VSplit,
    Window,
)
from prompt_toolkit.layout.menus import CompletionsMenu
from prompt_toolkit.layout.processors import (
    AppendAutoSuggestion,
    ConditionalProcessor,
    Processor,
    Transformation,
    TransformationInput,
)
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.styles import Style

from orbcore.text import printable
from orbseek.terminal.lines import clipped
from searcher.request import MAX_QUERY_LENGTH

if TYPE_CHECKING:
    from orbseek.terminal.prompt.live import LivePrompt

KEYS = {
    "Up, Down": "choose a hit",
    "Enter": "open it in the browser, or else in a pager",
    "Ctrl-R": "read it in a pager",
    "PgUp, PgDn": "scroll the preview, or this",
    "Tab, Right": "list completions; take the one that is shown",
    "Ctrl-F": "keep the query's filters on; Backspace drops one",
    "Ctrl-P, Ctrl-N": "recall queries; so does Up on an empty line",
    "Esc": "go back, clear the line, or leave",
    "Ctrl-C": "the same, but stop a crawl before leaving",
}
_STYLE = Style.from_dict(
    {
        "auto-suggestion": "fg:default dim",
        "completion-menu": "fg:default bg:default reverse",
        "completion-menu.completion.current": "fg:default bg:default noreverse bold",
        "completion-menu.meta.completion": "fg:default bg:default",
        "completion-menu.meta.completion.current": "fg:default bg:default noreverse",
    }
)


class _Selected(Processor):
    def apply_transformation(self, line: TransformationInput) -> Transformation:
        return Transformation([("reverse", text) for _, text, *_ in line.fragments])


class Editor:
    """A query that was entered is settled: it stays in the line, but typing replaces it."""

    def __init__(self, prompt: LivePrompt, completer: Completer) -> None:
        self._prompt = prompt
        self._is_settled = self._is_recalled = self._is_quiet = False
        self.buffer = Buffer(
            completer=ThreadedCompleter(completer),
            history=prompt.history,
            multiline=False,
            on_text_changed=self._changed,
            on_cursor_position_changed=self._unsettle,
        )
        processors = [
            ConditionalProcessor(_Selected(), Condition(lambda: self._is_settled)),
            AppendAutoSuggestion(),
        ]
        self._line = Window(BufferControl(self.buffer, processors), self._line_width, height=1)
        label = Window(FormattedTextControl(self._label), height=1, dont_extend_width=True)
        rows = HSplit([VSplit([label, self._line]), Window(prompt.screen, height=self._height)])
        menu = Float(CompletionsMenu(max_height=10), xcursor=True, ycursor=True)
        self.app: Application[None] = Application(
            Layout(FloatContainer(rows, [menu]), self._line),
            style=_STYLE,
            key_bindings=self._bindings(),
            full_screen=True,
            color_depth=ColorDepth.MONOCHROME if os.environ.get("NO_COLOR") else None,
            before_render=self._measure,
        )
        self.app.ttimeoutlen = self.app.timeoutlen = 0.05  # to tell Esc from what starts with it

    def settle(self, text: str, remember: bool = False) -> None:
        self._is_quiet = True
        self.buffer.document = Document(text.strip())
        self.buffer.reset(self.buffer.document, append_to_history=remember)
        self._is_settled, self._is_recalled, self._is_quiet = bool(text), False, False

    def _label(self) -> StyleAndTextTuples:
        label, room = printable(self._prompt.label), self.app.output.get_size().columns // 3
        kept = clipped([("ansigreen", f" {label}")], room) if label else []
        return [("bold", "search"), *kept, ("bold", "> ")]

    # With exact sizes, prompt_toolkit need not deal the room out cell by cell in every frame.
    def _line_width(self) -> int:
        return max(self.app.output.get_size().columns - fragment_list_width(self._label()), 1)

    def _height(self) -> int:
        return max(self.app.output.get_size().rows - 1, 0)

    def _measure(self, app: Application[None]) -> None:
        lines, columns = app.output.get_size()
        self._prompt.before_drawing(columns, lines)
        self._line.horizontal_scroll = 0  # or a short query would stay scrolled after a long one

    def _unsettle(self, _: Buffer) -> None:
        self._is_settled = False

    def _changed(self, buffer: Buffer) -> None:
        if not self._is_quiet:
            self._is_settled = self._is_recalled = False
            self._prompt.typed(buffer.text, is_unfinished=True)

    def _recall(self, step: Callable[[], None]) -> None:
        step()
        self._is_recalled = True

    def _type(self, text: str) -> None:
        """A space carries a settled query on."""
        if self._is_settled and text != " ":
            self.buffer.document = Document(text)
            self._is_settled = False
        else:
            self.buffer.insert_text(text)

    def _bindings(self) -> KeyBindings:
        bindings, prompt, buffer = KeyBindings(), self._prompt, self.buffer
        screen, no_menu = prompt.screen, ~has_completions

        def bind(keys: str, action: Callable[[], None], **options: Any) -> None:
            for key in keys.split():
                bindings.add(key, **options)(lambda _: prompt.attempt(action))

        @bindings.add(Keys.Any, filter=Condition(lambda: self._is_settled))
        def _(event: KeyPressEvent) -> None:
            if event.data.isprintable():
                self._type(event.data)

        @bindings.add(Keys.BracketedPaste)
        def _(event: KeyPressEvent) -> None:
            # A traceback ends with what matters most.
            room = MAX_QUERY_LENGTH - (0 if self._is_settled else len(buffer.text))
            text = printable(event.data).strip()
            self._type(text[max(len(text) - room, 0) :])
            prompt.typed(buffer.text, is_unfinished=False)

        def scroll(pages: float) -> None:
            screen.scrolled += int(pages * max(screen.panes.preview_height - 4, 2))

        is_empty = Condition(lambda: not buffer.text)
        bind("enter", lambda: prompt.enter(buffer.text), filter=no_menu)
        bind("enter", self._take_completion, filter=has_completions)
        bind("up", self._up, filter=no_menu)
        bind("down", lambda: prompt.move(1), filter=no_menu)
        bind("c-p", lambda: self._recall(buffer.history_backward), filter=no_menu)
        bind("c-n", lambda: self._recall(buffer.history_forward), filter=no_menu)
        bind("pageup s-up", lambda: scroll(-1))
        bind("pagedown s-down", lambda: scroll(1))
        bind("c-r", lambda: prompt.open_selected(in_browser=False))
        bind("c-f", lambda: prompt.keep_filters(buffer.text))
        bind("tab", lambda: buffer.start_completion(select_first=True), filter=no_menu)
        bind("right end", self._accept, filter=Condition(self._can_accept))
        bind(
            "backspace", lambda: prompt.change(filters=prompt.request.filters[:-1]), filter=is_empty
        )
        bind("escape", lambda: self._back(prompt.leave))
        bind("c-c", lambda: self._back(prompt.interrupt))
        bind("c-d", prompt.leave, filter=is_empty | Condition(lambda: self._is_settled))
        return bindings

    def _up(self) -> None:
        is_fresh = self._is_recalled or not self.buffer.text
        if is_fresh and self._prompt.screen.selected == 0:
            self._recall(self.buffer.history_backward)
        else:
            self._prompt.move(-1)

    def _take_completion(self) -> None:
        self.buffer.complete_state = None

    def _can_accept(self) -> bool:
        return self.buffer.document.is_cursor_at_the_end

    def _accept(self) -> None:
        self._is_settled = False
        if self.buffer.suggestion:
            self.buffer.insert_text(self.buffer.suggestion.text)

    def _back(self, at_last: Callable[[], None]) -> None:
        if self.buffer.complete_state:
            self.buffer.cancel_completion()
        elif self._prompt.dismiss():
            return
        elif self.buffer.text and not self._is_settled:
            self.buffer.document = Document()
        else:
            at_last()
