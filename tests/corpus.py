"""Small indexes, and the real command, for tests."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from click.testing import CliRunner

import orbseek
from crawler.extract.html import extract
from orbcore.errors import OrbseekError
from orbcore.store.documents import Document
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore, key
from orbseek.cli import app

ROOT = Path(__file__).parent.parent
CLASSIC = ROOT / "configs" / "classic.toml"
SHARED = ROOT.parent / "shared" / "data"
COMMAND = str(Path(sys.executable).with_name("orbseek"))
SITE = "http://site.test"


def text(id, body, title=""):
    return Document(id.encode(), title=title.encode(), text=body.encode())


def html(path, body, title=None, lang="en"):
    declared = f' lang="{lang}"' if lang else ""
    markup = (
        f"<!doctype html><html{declared}><title>{path if title is None else title}</title>{body}"
    )
    url = path if "://" in path else SITE + path
    return extract(url, markup.encode(), "text/html; charset=utf-8")


def store(documents, data=None, redirects=()):
    """Put documents in a data folder, by default a new one, and return its path."""
    folder = DataFolder(data or tempfile.mkdtemp(dir="."))
    with (
        folder.writing(),
        PageStore(folder, write=True) as pages,
        pages.transaction(write=True) as txn,
    ):
        for document in documents:
            pages.put_document(txn, document)
        for source, target in redirects:
            value = f"{SITE}{source}\n{SITE}{target}".encode()
            txn.put(key((SITE + source).encode()), value, db=pages.tables["redirects"])
    return folder.path


def index_of(documents, config=None, redirects=()):
    """An open index of these documents. `config` is a path or TOML."""
    data = store(documents, redirects=redirects)
    if isinstance(config, str):
        data.with_suffix(".toml").write_text(config)
        config = data.with_suffix(".toml")
    orbseek.build(data, config=config)
    return orbseek.open(data)


def found(index, query, k=10, **options):
    """The hits' ids, without the site."""
    return [hit.id.removeprefix(SITE) for hit in index.search(query, k, **options)]


def command(*arguments, input=""):
    done = subprocess.run(
        [COMMAND, *map(str, arguments)], input=input, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def invoke(*arguments, input=""):
    """Like `command`, but in this process, which saves up to two seconds."""
    interval = sys.getswitchinterval()
    done = CliRunner().invoke(app, list(map(str, arguments)), input)
    sys.setswitchinterval(interval)
    status, errors = done.exit_code, done.stderr
    if isinstance(done.exception, OrbseekError):  # as `main` does
        status, errors = 2, f"{errors}orbseek: {done.exception}\n"
    elif not isinstance(done.exception, SystemExit | None):
        raise done.exception
    return subprocess.CompletedProcess(arguments, status, done.stdout, errors)


def command_json(*arguments):
    done = invoke(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
