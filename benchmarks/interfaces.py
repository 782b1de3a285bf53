"""The same two requests, a search and a read, through each interface."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import orbseek
from benchmarks.measure import require
from benchmarks.setup import ORBSEEK

_CLIENT = {"name": "benchmark", "version": "1"}
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": _CLIENT}
_HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


class Interface(NamedTuple):
    search: Callable[[str, list[str]], object]  # a query, and facets
    read: Callable[[str], object]


def command(*words: object, program: str = ORBSEEK) -> bytes:
    return subprocess.run([program, *map(str, words)], capture_output=True, check=True).stdout


@contextmanager
def interfaces(folders: list[Path]) -> Iterator[dict[str, Interface]]:
    data = [f"--data={folder}" for folder in folders]
    with ExitStack() as stack:

        def started(*words: str) -> subprocess.Popen:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            process = stack.enter_context(subprocess.Popen([ORBSEEK, *words, *data], **pipes))
            stack.callback(process.terminate)
            return process

        index = stack.enter_context(orbseek.open(folders))
        # What would be refused as too slow is timed too.
        (config := folders[0] / "benchmark.toml").write_text(
            "[serve]\ntime_limit = 100\nworkers = 1"
        )
        server = started("serve", "--port=0", "--json", f"--config={config}")
        url = json.loads(server.stdout.readline())["url"]
        agent = started("mcp")

        def get(path: str, **parameters: object) -> bytes:
            with urlopen(f"{url}{path}?{urlencode(parameters, doseq=True)}") as response:
                return response.read()

        def post(message: bytes) -> bytes:
            with urlopen(Request(f"{url}mcp", message, _HEADERS)) as response:
                return response.read()

        def pipe(message: bytes) -> bytes:
            agent.stdin.write(message + b"\n")
            agent.stdin.flush()
            return agent.stdout.readline()

        pipe(_message("initialize", _HELLO))
        yield {
            "Python": Interface(
                lambda query, facets: index.search(query, facets=facets).as_json(), index.read
            ),
            "command": Interface(
                lambda query, facets: command(
                    "search", query, *data, *(f"--facet={name}" for name in facets)
                ),
                lambda id: command("read", id, *data),
            ),
            "HTTP": Interface(
                lambda query, facets: get("api/search", q=query, facet=facets),
                lambda id: get("api/text", id=id),
            ),
            "web page": Interface(
                lambda query, facets: get("", q=query), lambda id: get("text", id=id, q="part")
            ),
            "MCP": _tools(pipe),
            "MCP, HTTP": _tools(post),
        }


def _tools(send: Callable[[bytes], bytes]) -> Interface:
    def call(name: str, **arguments: object) -> object:
        reply = json.loads(send(_message("tools/call", {"name": name, "arguments": arguments})))
        require("result" in reply and not reply["result"].get("isError"), f"MCP said {reply}")
        return reply

    return Interface(
        lambda query, facets: call("search", query=query, facets=facets),
        lambda id: call("read", id=id),
    )


def _message(method: str, parameters: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}).encode()
