"""What someone who waits is told."""

import sys
from queue import SimpleQueue

from orbcore.progress import Step
from orbseek.terminal import progress
from orbseek.terminal.background import BackgroundRun
from orbseek.wording import COMPILED, COMPILING


def test_a_rate_is_shown_only_once_there_is_one(monkeypatch, capsys):
    monkeypatch.setattr(progress, "LOG_EVERY", 0)
    log = progress.Log()
    log(Step("Analysing", 300, 200))
    log(Step("Analysing", 400, 100))
    first, second = capsys.readouterr().err.splitlines()
    assert first == "Analysing: 300 pages, 200 queued"
    assert second.endswith(" a second, 100 queued")


def test_the_prompts_status_explains_the_compiler_while_it_runs():
    finish = SimpleQueue()
    run = BackgroundRun(lambda **callbacks: finish.get(), print, print)
    run(Step("Crawling", 1, 5))
    run(COMPILING)
    assert run.status == f"Crawling: 1 page, 5 queued · {COMPILING}"
    run(COMPILED)
    assert run.status == "Crawling: 1 page, 5 queued"
    finish.put(None)


def test_a_long_start_is_explained_at_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(progress, "PATIENCE", 600)
    with progress.explaining_compilation() as quick:
        pass
    quick.join()
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "PATIENCE", 0)
    with progress.explaining_compilation() as slow:
        slow.join()
    assert "compiles" in capsys.readouterr().err
