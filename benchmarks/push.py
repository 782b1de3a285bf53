"""Pushes to a real OpenSearch on loopback, which `tests/opensearch.py` says how to install.

--on takes the parts, and one site in place of each part's own. `fit` runs only if it is named.
"""

import os
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from random import Random

import msgspec

import orbseek
from benchmarks import push_relevance
from benchmarks.judged import index_of
from benchmarks.measure import compare, in_turn, require, timed
from benchmarks.setup import ORBSEEK, SITES
from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation
from orbcore.store.links import with_links
from orbcore.store.pages import PageStore
from orbcore.store.removals import Removals
from orbseek.opensearch import mapping
from orbseek.opensearch.bulk import Change, batches
from orbseek.opensearch.client import CONNECTIONS
from orbseek.opensearch.documents import Documents
from tests import corpus
from tests.opensearch import HOME, Node, free_port

PARTS = "relevance", "speed", "changes", "kills"
JAVA_OPTIONS = "-Xms2g", "-Xmx2g"
NIGHTS = 10


def main(options) -> None:
    require(HOME.exists(), "OpenSearch is not installed: see tests/opensearch.py")
    named = set(options.on or ())
    require(named <= {*PARTS, "fit", *SITES}, f"--on takes {', '.join(PARTS)}, fit and a site")
    parts, site = named - set(SITES) or set(PARTS), min(named & set(SITES), default=None)
    if parts - {"kills"}:
        with Node(JAVA_OPTIONS) as node:
            node.wait()
            if "fit" in parts:
                push_relevance.fit(node, options.seed + 1)
            if "relevance" in parts:
                push_relevance.measure(node, options.seed)
            if "speed" in parts:
                speed(node, site or "java", options.rounds)
            if "changes" in parts:
                changes(node, site or "java", Random(options.seed))
    if "kills" in parts:
        kills(site or "postgres", Random(options.seed))


def speed(node: Node, site: str, rounds: int) -> None:
    """The whole command, against posting requests that are already in memory."""
    data, client = folder_of(site), node.client

    def pushed(_: Path) -> float:
        client.indices.delete(index="speed-*")
        return timed(*command(node, "speed", data, site)).seconds

    def bare(definition: dict, changes: list[Change]) -> float:
        client.indices.delete(index="speed-*")
        bodies = [b"".join(change.lines for change in batch) for batch in batches(changes)]
        started = time.perf_counter()
        client.indices.create(index="speed-bare", body=definition)
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            answers = list(pool.map(lambda one: client.bulk(body=one, index="speed-bare"), bodies))
        client.indices.refresh(index="speed-bare")
        require(not any(answer["errors"] for answer in answers), "the bulk load failed")
        return time.perf_counter() - started

    same = [Change.put(one.key, one.as_json()) for one in documents_of(data)]
    plain = push_relevance.stock_documents(site)
    sides = {
        "bare bulk load": lambda _: bare(mapping.definition("en"), same),
        "title and text alone": lambda _: bare(push_relevance.STOCK, plain),
        "orbseek": pushed,
    }
    bare(mapping.definition("en"), same[::4])  # so that the JVM has compiled its code
    compare(f"A first push of {site}", in_turn(sides, rounds))
    print(
        f"A push with nothing to send: {timed(*command(node, 'speed', data, site)).seconds:.2f} s"
    )


def changes(node: Node, site: str, chance: Random) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(shutil.copytree(folder_of(site), Path(scratch, "data")))

        def push(label: str) -> None:
            report = push_relevance.push(node, "changes", data)
            sent, deleted = report.sent / report.pages, report.deleted / report.pages
            print(f"{label:36}{sent:.2%} sent, {deleted:.2%} deleted", flush=True)

        push(f"All of {site}")
        whole = Path(shutil.copytree(data, Path(scratch, "whole")))
        remove_some(data, chance)
        push("1% removed")
        shutil.rmtree(data)
        whole.rename(data)
        push("Those 1% added, with their links")
        for night in range(1, NIGHTS + 1):
            edit_some(data, chance)
            push(f"1% edited, night {night}")


def kills(site: str, chance: Random) -> None:
    """Both nodes hold data. The first manages the cluster, and is the one that is pushed to."""
    ports = free_port(), free_port()
    shared = {
        "discovery.seed_hosts": f"127.0.0.1:{ports[0]}",
        "cluster.initial_cluster_manager_nodes": "first",
    }
    roles = {"first": "cluster_manager,data", "second": "data"}
    with ExitStack() as stack:
        nodes = {}
        for name, port in zip(roles, ports, strict=True):
            own = {"node.name": name, "node.roles": roles[name], "transport.port": port}
            nodes[name] = stack.enter_context(Node(settings=shared | own))
        first, scratch = nodes["first"], Path(stack.enter_context(tempfile.TemporaryDirectory()))
        first.wait(wait_for_nodes=2)
        for victim in "first", "push", "second":
            data, alias = Path(shutil.copytree(folder_of(site), scratch / victim)), f"{victim}-dies"
            for stage in "a first push", "a later push":
                before = indexed(first, alias)
                with subprocess.Popen(command(first, alias, data, site)) as process:
                    while indexed(first, alias) == before:
                        require(process.poll() is None, "the push ended before the kill")
                        time.sleep(0.01)
                    is_seen = first.client.indices.exists_alias(name=alias)
                    require(process.poll() is None, "the push ended before the kill")
                    nodes.get(victim, process).kill()
                    if victim != "second":  # whose loss a push should outlast
                        process.kill()
                require(stage == "a later push" or not is_seen, "readers saw half of a push")
                if victim in nodes:
                    nodes[victim].start()
                    nodes[victim].wait(wait_for_nodes=2)
                remove_some(data, chance)
                report = push_relevance.push(first, alias, data)
                first.wait(wait_for_status="green")
                wanted = {one.key: text_of(one.as_json()) for one in documents_of(data)}
                exact = [held(first, alias, name) == wanted for name in nodes]
                print(
                    f"{victim} killed in {stage} (exit {process.returncode}); the next sent "
                    f"{report.sent:,} and deleted {report.deleted}. Exact on each node: {exact}",
                    flush=True,
                )
                require(all(exact), "OpenSearch does not have exactly the live pages")
                edit_some(data, chance, share=1)


def folder_of(site: str) -> Path:
    return index_of(site).snapshot().generation.folder.path


def documents_of(data: Path) -> Documents:
    folder = DataFolder(data)
    return Documents(Generation.live(folder), Removals.read(folder))


def command(node: Node, alias: str, data: Path, site: str) -> list[str]:
    where = "--data", str(data), "--config", os.devnull
    origin = f"http://127.0.0.1:{SITES[site].port}"
    return [ORBSEEK, "push", f"{node.url}/{alias}", *where, "--expose", origin]


def remove_some(data: Path, chance: Random) -> None:
    ids = documents_of(data).keys
    orbseek.remove(chance.sample(ids, len(ids) // 100), data, config=os.devnull)
    orbseek.build(data, config=os.devnull, force=True)


def edit_some(data: Path, chance: Random, share: float = 0.01) -> None:
    """Each page gains a paragraph, and links to three others."""
    ids, edited = [id.encode() for id in documents_of(data).keys], []
    with PageStore(DataFolder(data)) as store:
        for page in map(store.document, chance.sample(ids, int(len(ids) * share))):
            block = b"Note %d\n" % chance.getrandbits(64)
            page = page._replace(text=page.text + block, roles=page.roles and page.roles + b"\0")
            edited.append(with_links(page, chance.sample(ids, 3)))
    orbseek.build(corpus.store(edited, data), config=os.devnull, force=True)


def indexed(node: Node, alias: str) -> int:
    """How many documents have been written, in steps of 300, so that a kill comes midway."""
    primaries = node.client.indices.stats(index=f"{alias}-*")["_all"]["primaries"]
    return primaries.get("indexing", {}).get("index_total", 0) // 300


def text_of(source: bytes) -> object:
    return msgspec.json.decode(source).get("sections")


def held(node: Node, alias: str, name: str) -> dict[str, object]:
    """The text of each page in one node's copy."""
    node.client.indices.refresh(index=alias)
    answer = node.client.search(index=alias, size=10_000, preference=f"_only_nodes:{name}")
    return {hit["_id"]: hit["_source"].get("sections") for hit in answer["hits"]["hits"]}
