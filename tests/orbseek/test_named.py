"""Indexes by name, and one request through every interface."""

import asyncio
import json
import os
from pathlib import Path

import pytest
from click.shell_completion import ShellComplete
from click.testing import CliRunner
from mcp import Client

import orbseek
from orbseek.cli import app
from orbseek.config.indexes import folder_of
from tests.corpus import html, store
from tests.orbseek.web.serving import Server


@pytest.fixture
def named():
    for name in "birds", "fish":
        pages = [
            html(f"http://{name}.test/{n}", f"<p>The pool has {f'{name}{n} and reeds ' * n}")
            .with_metadata({"published": f"202{n % 4}-05-{n:02}", "author": f"Ann {n % 3}"})
            for n in range(1, 13)
        ]  # fmt: skip
        orbseek.build(store(pages, folder_of(name)))


def run(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False)


def run_json(*words):
    return json.loads(run(*words, "--json").stdout)


def test_named_indexes_are_listed_completed_and_searched_from_anywhere(named):
    listed = run_json("list")["indexes"]
    assert [(one["name"], one["pages"]) for one in listed] == [("birds", 12), ("fish", 12)]
    assert "http://fish.test" in run("list").stdout
    assert run_json("search", "pool")["total"] == 24
    assert run_json("search", "--index", "fish", "pool")["total"] == 12
    assert run_json("search", "--index", "fish", "--data", listed[1]["path"], "pool")["total"] == 12
    assert listed[0]["path"] in run("status", "--index", "birds").stdout
    assert not Path("orbseek-data").exists()
    orbseek.build(store([html("/here", "<p>pool")], "orbseek-data"))
    assert run_json("search", "pool")["total"] == 1

    shell = ShellComplete(app, {}, "orbseek", "")
    for words, start, wanted in [
        ([], "li", "list"),
        (["search", "pool"], "--off", "--offset"),
        (["search", "--index"], "f", "fish"),
        (["build", "--index"], "b", "birds"),
    ]:
        assert [one.value for one in shell.get_completions(words, start)] == [wanted]

    refused = run("build", "--index", "fish", "--index", "birds")
    assert (refused.exit_code, "takes one --data or --index" in refused.stderr) == (2, True)
    with pytest.raises(orbseek.OrbseekError, match=r"no index named frogs\. You have: birds, fish"):
        orbseek.open(index="frogs")


@pytest.mark.parametrize("name", ["", "..", "../x", f"a{os.sep}b", ".hidden", "a b", "x" * 65])
def test_a_name_cannot_lead_out_of_its_folder(name):
    with pytest.raises(orbseek.OrbseekError, match="cannot name an index"):
        run("build", "--index", name)


def test_every_interface_answers_a_request_alike(named):
    filters, facets = {"after": "2021", "-author": "Ann 1"}, ["site", "year", "author"]
    with Server(folder_of("birds"), "--index", "fish") as server:
        for sort in "score", "date":
            asked = {"k": 5, "offset": 2, "sort": sort}
            own = orbseek.open(index=["birds", "fish"]).search(
                "pool reeds", filters=filters, facets=facets, **asked
            )
            assert (len(own), own.total) == (5, 12)
            options = [f"--filter={name}={value}" for name, value in filters.items()]
            options += [f"--facet={name}" for name in facets]
            answers = [
                run_json("search", "pool", "reeds", "-k5", "--offset=2", "--sort", sort, *options),
                server.get("/api/search", q="pool reeds", facet=facets, **filters, **asked).json,
                asyncio.run(
                    over_mcp(server, query="pool reeds", filters=filters, facets=facets, **asked)
                ),
            ]
            for answer in answers:
                assert [(hit["index"], hit["id"]) for hit in answer["hits"]] == [
                    (hit.index, hit.id) for hit in own
                ]
                assert (answer["total"], answer["facets"]) == (own.total, own.facets)


async def over_mcp(server, **arguments):
    async with Client(f"{server.url}/mcp") as client:
        return (await client.call_tool("search", arguments)).structured_content
