"""The real command on a free port, and a small site for it to serve."""

import json
import os
import random
import subprocess
from html import escape
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from tests.corpus import COMMAND
from tests.web import page

TOKEN = "correct:horse-battery"
SCRIPT = "\"'><script>window.ran = 1</script><img src=x onerror='window.ran = 2'>"
NOTES = 23
WORDS = ["spider", "thread", "garden", "corner", "window", "moth", "spiral", "frame", "dew", "leaf"]


def _bylines(n):
    return (
        f'<meta name="author" content="{"Ann Lee" if n % 4 else "Bo"}">'
        f'<meta property="article:published_time" content="{2020 + n % 3}-03-{n + 1:02}">'
    )


def site_routes():
    chance = random.Random(0)
    notes = {
        f"/note{n}": page(
            f"Note {n}", "The silk is on the " + " ".join(chance.choices(WORDS, k=40))
        ).replace("<title>", f"{_bylines(n)}<title>")
        for n in range(NOTES)
    }
    filler = "".join(f"<p>Paragraph {n} is about the weather.</p>" for n in range(120))
    guide = (
        f'<html lang="en"><title>Guide</title><h1>Guide</h1>{filler}<h2 id="moulting">Moulting</h2>'
        f"<p>It sheds its exoskeleton to grow.</p><pre>grow()\nshed()</pre>"
        f"<table><tr><th>Stage<th>Days<tr><td>Nymph<td>12</table>{filler}"
    )
    hostile = (
        f"<title>{escape(SCRIPT)} hostile</title><h2 id='{escape(SCRIPT)}'>{escape(SCRIPT)}</h2>"
        f"<p>venom {escape(SCRIPT)}</p><a href='/lost{escape(SCRIPT)}'>lost</a>"
    )
    routes = notes | {"/guide": guide, "/hostile": hostile}
    return routes | {"/": page("Home", "Welcome", [*routes, "/missing"])}


class Answer(NamedTuple):
    status: int
    headers: object
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Server:
    def __init__(self, data, *flags, token=None):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("ORBSEEK_")}
        self.process = subprocess.Popen(
            [COMMAND, "serve", "--json", "--port=0", "--workers=1", "--data", data]
            + [str(flag) for flag in flags],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=environment | ({"ORBSEEK_TOKEN": token} if token else {}),
        )
        ready = self.process.stdout.readline()
        assert ready, self.process.stderr.read()
        self.announced = urlsplit(json.loads(ready)["url"])
        self.port, self.root = self.announced.port, self.announced.path.removesuffix("/")
        self.url = f"http://127.0.0.1:{self.port}{self.root}"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        self.log = self.process.communicate(timeout=60)[1]
        assert "Traceback" not in self.log, self.log

    def get(self, path, headers=None, method="GET", **parameters):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            target = f"{self.root}{path}?{urlencode(parameters, doseq=True)}"
            connection.request(method, target, headers=headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def found(self, q, **parameters):
        return [hit["id"] for hit in self.get("/api/search", q=q, **parameters).json["hits"]]
