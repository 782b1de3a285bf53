"""The prompt, in a pseudo-terminal."""

import io
import os
import re
from pathlib import Path

import pexpect
import pytest

import orbseek
from tests.corpus import COMMAND, SITE, html, store, text
from tests.terminal import Terminal
from tests.web import Reply, Site, page

DOWN, CLEAR = "\x1b[B", "\x15"


def terminal(*arguments, columns=100, **variables):
    environment = (
        os.environ
        | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "PAGER": "cat", "ORBSEEK_PROMPT": "line"}
        | variables
    )
    environment.pop("COLUMNS", None)
    child = pexpect.spawn(
        COMMAND,
        list(arguments),
        env=environment,
        dimensions=(40, columns),
        encoding="utf-8",
        timeout=60,
    )
    child.logfile_read, child.delaybeforesend = io.StringIO(), 0
    return child


def ask(child, keys, *expected):
    child.expect_exact("\x1b[?2004h")  # the prompt is reading keys
    child.send(keys + "\r")
    for part in expected:
        child.expect_exact(part)


def leave(child):
    ask(child, "quit")
    child.expect(pexpect.EOF)
    assert child.wait() == 0
    return child.logfile_read.getvalue()


@pytest.fixture
def indexed():
    pages = [
        html(
            f"/{n}",
            f"<h2 id=part>Part{n}</h2><p>zebra {'stripes and savannah ' * n}tail{n}",
            f"Page{n}",
        )
        for n in range(5)
    ]
    store(
        [*pages, text("evil\x1b[31m", "okapi \x1b[2J\x1b]0;owned\x07", "\x1b[5mblink")],
        "orbseek-data",
    )
    orbseek.build()


def test_paging_commands_and_history(indexed):
    Path("browser").write_text('#!/bin/sh\necho "$1" > opened\n')
    Path("browser").chmod(0o700)
    child = terminal("search", "-k", "2", BROWSER=str(Path("browser").absolute()))
    ask(
        child,
        "zebra",
        " 1. ",
        f"\x1b]8;;{SITE}/0#part\x1b\\",
        "\x1b[1;33mzebra",
        " 2. ",
        "Enter for more",
    )
    ask(child, "", " 3. ", " 4. ")
    ask(child, ":more", " 5. ")
    ask(child, "", "no more hits")
    ask(child, ":back", " 3. ")
    ask(child, ":back 1", " 1. ", "Page0")  # which is not `:bad 1`
    ask(child, ":read 1", "Page0", "zebra tail0")
    ask(child, ":why 2", "zebra", "Cosine", "Rank 2 of 5")
    ask(child, "1")
    ask(child, ":open 99", "Give the number")
    ask(child, ":bad 1", " 1. ", "Page1")
    ask(child, ":good 2", " 1. ")
    ask(child, ":like 1", " 1. ")
    ask(child, ":help", ":quit")
    ask(child, ":filter inurl:3")
    ask(child, "zebra", "inurl:3>", " 1. ", "Page3", "1 hit.")
    ask(child, ":filter", "of 5.")
    ask(child, "savanah", "Showing hits for: savannah")
    leave(child)
    assert Path("opened").read_text() == f"{SITE}/0#part\n"

    child = terminal("search")
    child.expect_exact("search>")
    child.send("sava")
    child.expect_exact("savannah")
    child.send("\x03")
    child.expect_exact("\x1b[?2004h")
    child.send("%")
    child.expect_exact("%")  # the history loads between the first frame and the next
    child.send("\x7f\x1b[A\x1b[A\r")
    child.expect_exact("Showing hits for: savannah")
    leave(child)


def test_a_pages_escape_sequences_never_reach_the_terminal(indexed):
    child = terminal("search")
    ask(child, "okapi", "blink")
    ask(child, ":read 1", "owned")
    shown = leave(child)
    assert not [code for code in ("\x1b[2J", "\x1b]0;", "\x1b[5m", "\x1b[31m") if code in shown]


def test_a_narrow_terminal_without_colour(indexed):
    shown = terminal("search", "stripes", columns=30, NO_COLOR="1").read()
    assert "\x1b" not in shown
    assert "savannah" in shown
    assert max(map(len, shown.splitlines())) <= 30


def test_ctrl_c_stops_a_run_beside_the_line_prompt_and_a_second_leaves():
    Path("orbseek.toml").write_text("[crawl]\ntimeout = 600")
    with Site({"/": page("Home", "zebra", ["slow"]), "/slow": Reply(delay=600)}) as site:
        child = terminal("run", site.url())
        child.expect(re.compile(r"Type a query.*Crawling: 1 page, .* a second, 1 queued", re.S))
        ask(child, "zebra", "Home", "index is partial")
        for _ in range(2):
            child.expect_exact("\x1b[?2004h")
            child.sendintr()
        child.expect(pexpect.EOF)
    shown = child.logfile_read.getvalue()
    assert (child.wait(), "Indexed 1 page" in shown, "Traceback" in shown) == (0, True, False)


def test_hits_and_a_preview_follow_the_keys():
    filler = "".join(f"<p>Paragraph {n} has nothing to say." for n in range(60))
    pages = [html(f"/{n}", f"<p>zebra herd{n}", f"Page{n}") for n in range(30)]
    guide = (
        f"<h1>Guide</h1>{filler}<h2 id=b>Okapis</h2><p>An okapi, \x1b[5m斑馬の親戚です。{filler}"
    )
    store([*pages, html("http://other.test/g", guide, "Guide")], "orbseek-data")
    orbseek.build()
    for name, script in (
        ("browser", 'echo "$1" > opening; mv opening opened'),
        ("less", 'echo "$@" > asked; cat > paged'),
    ):
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o700)
    programs = {"BROWSER": str(Path("browser").absolute()), "PAGER": str(Path("less").absolute())}

    with Terminal([COMMAND, "search"], 110, 20, NO_COLOR="1", **programs) as terminal:
        press = terminal.press
        press("", "31 pages")
        press("site:\t", "site:site.test", "site:other.test")
        press(CLEAR, "31 pages")
        press("zeb", "search> zebra", "30 hits", "▌1 Page0", "zebra herd0")
        press(DOWN * 9, "▌10 Page17", "zebra herd17")
        press("\r", "▌10 Page17", until=Path("opened").exists)
        press(":why\r", "Rank 10 of 30")
        assert Path("opened").read_text() == f"{SITE}/17\n"
        press("herd7\r:why 1\r", "Rank 1 of")  # typed ahead, as by a program: nothing is opened
        assert Path("opened").read_text() == f"{SITE}/17\n"

        press("okapi site:o\t", "site:other.test")
        press("\r\x06", "search site:other.test> okapi", "An okapi")
        press(CLEAR + "zebra", "0 hits")
        press(CLEAR + "\x7f", "31 pages")
        traceback = 'File "a.py", line 1\n' * 100 + "Error: okapi"
        press(f"\x1b[200~{traceback}\x1b[201~", "Error: okapi", "An okapi")
        press(CLEAR + "okapi", "search> okapi", "1 hit ", "An okapi")
        terminal.resize(30, 10)
        press("", "▌  Okapis An okapi")
        terminal.resize(40, 24)
        press("", "斑馬の親戚です。")
        press(" :read\r", "search> okapi")
        press("quit\r")
        assert terminal.wait() == 0

    line = int(Path("asked").read_text().split()[-1].strip("+g"))
    assert "An okapi" in "".join(Path("paged").read_text().splitlines()[line - 1 : line + 4])
    assert not re.search(r"\x1b\[(\d+;)*(3[0-7]|5)(;\d+)*m", terminal.output)
