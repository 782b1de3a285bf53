"""Crawls and embeddings on a real Dask cluster, against the same on one machine."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import pytest
import trustme

import orbseek
from indexer.embed import TASK_SIZE
from orbcore import cluster
from orbcore.errors import ClusterError, SettingsError
from orbcore.store.documents import Document
from tests.corpus import COMMAND, command, html, store
from tests.dask_cluster import Dask, arrays, documents
from tests.semantic import require_model
from tests.web import Reply, Site, any_page, closed_port, page, redirect, robots

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("punctual_server")

DELAY = 0.1
TOLERANCE = 0.5  # a loaded server notes a request late, which shortens the next gap


@pytest.fixture(scope="module")
def dask():
    with Dask() as running:
        running.add_workers(1, nanny=True)  # as `dask worker` starts one: a daemon
        yield running


def routes():
    found = {
        f"/{n}": page(
            f"Page {n}", f"word{n % 7} shared " * (n + 1), [f"/{n * 3 + k}" for k in (1, 2, 3)]
        )
        for n in range(30)
    }
    return found | {
        "/": page("Home", "shared", ["/0", "/old", "/secret"]),
        "/old": redirect("/1"),
        "/secret": page("Secret"),
        "/robots.txt": robots("User-agent: *\nDisallow: /secret"),
    }


def slow_routes():
    return {
        "/": page("Home", links=map(str, range(24))),
        "*": any_page(),
        "/robots.txt": robots(f"User-agent: *\nCrawl-delay: {DELAY}"),
    }


def shortest_gap(hits):
    return min(later.time - earlier.time for earlier, later in pairwise(hits))


def on_workers(dask, function):
    with distributed.Client(dask.address, set_as_default=False) as client:
        return client.run(function)


def test_a_run_gives_the_pages_and_the_index_of_one_machine(dask):
    with Site(routes()) as site:
        done = command("run", site.url(), "--data", "far", "--cluster", dask.address)
        assert done.returncode == 0, done.stderr
        asked = sorted(site.paths)
        site.hits.clear()
        orbseek.run(site.url(), "near")
        assert asked == sorted(site.paths) and "/secret" not in asked
        assert len(documents("far")) == 31 and documents("far") == documents("near")
        assert arrays("far") == arrays("near")
        far, near = (
            [(hit.id, hit.score) for hit in orbseek.open(data).search("shared word3")]
            for data in ("far", "near")
        )
        assert far and far == near
        assert orbseek.run(data="far", cluster=dask.address).outcome == "unchanged"


def test_a_killed_workers_leases_are_redone_at_the_hosts_pace(dask):
    (victim,) = dask.add_workers(1)

    pid = victim.pid

    def die_amid_a_lease():
        from crawler.downloader.handler import HttpHandler

        fetch = HttpHandler.download_request

        async def last_fetch(self, request):
            result = await fetch(self, request)
            if request.url.endswith("/5"):
                os.kill(pid, signal.SIGKILL)
            return result

        if os.getpid() == pid:
            HttpHandler.download_request = last_fetch

    on_workers(dask, die_amid_a_lease)
    with ExitStack() as stack:
        sites = [stack.enter_context(Site(slow_routes())) for _ in range(8)]
        orbseek.crawl([site.url() for site in sites], "far", cluster=dask.address)
        assert victim.poll() == -9
        assert any(site.paths.count("/5") == 2 for site in sites)
        assert min(shortest_gap(site.hits) for site in sites) > DELAY * TOLERANCE
        for site in sites:
            del site.routes["/robots.txt"]
        orbseek.crawl([site.url() for site in sites], "near")
    assert len(documents("far")) == 8 * 25 and documents("far") == documents("near")


def test_a_rest_that_was_asked_for_outlives_its_worker():
    rest = 4
    with Dask(2) as own, Site({"*": any_page()}) as site, ThreadPoolExecutor() as thread:
        site.routes["/"] = [Reply(status=429, headers={"Retry-After": str(rest)}), page("Home")]
        crawl = thread.submit(orbseek.crawl, site.url(), "far", cluster=own.address)
        with distributed.Client(own.address, set_as_default=False) as client:
            while not (crawl.done() or client.get_metadata(["orbseek-rests"], None)):
                time.sleep(0.02)
            busy = [address for address, tasks in client.processing().items() if tasks]
            (pid,) = client.run(os.getpid, workers=busy).values()
        os.kill(pid, signal.SIGKILL)
        assert crawl.result().stored == 1
    refused, *later = (hit.time for hit in site.hits if hit.path != "/robots.txt")
    assert min(later) - refused >= rest


def test_workers_embed_as_the_coordinator_does_though_one_is_killed(dask):
    require_model()
    (victim,) = dask.add_workers(1)
    pages = [html(f"/{n}", f"<p>Simmer {n} onions") for n in range(4 * TASK_SIZE)]
    far, near = store(pages), store(pages)

    def kill(step):
        if getattr(step, "task", "") == "Embedding" and victim.poll() is None:
            dask.kill(victim)

    orbseek.build(far, semantic=True, cluster=dask.address, progress=kill)
    assert victim.poll() == -9 and any(
        on_workers(dask, lambda: "onnxruntime" in sys.modules).values()
    )
    orbseek.build(near, semantic=True)
    assert arrays(far)["vectors"] and arrays(far) == arrays(near)


def test_a_killed_coordinator_leaves_the_host_alone_and_resumes(dask):
    def count_leases():
        """Those that are still fetching, in the worker's engines."""
        from asyncio import all_tasks

        from crawler.cluster.worker import _engines

        loops = [engine.loop.result() for engine in list(_engines.values())]
        running = [repr(task.get_coro()) for loop in loops for task in all_tasks(loop)]
        return sum("WorkerEngine.lease" in one for one in running)

    Path("orbseek.toml").write_text("[crawl]\ntimeout = 600")
    routes = {"/": page("Home", links=map(str, range(24))), "/robots.txt": robots("")}
    routes |= {"/sitemap.xml": Reply(status=404), "*": Reply(delay=600)}
    with Site(routes) as site:
        crawl = [COMMAND, "crawl", site.url(), "--data", "far", "--cluster", dask.address]
        with subprocess.Popen(crawl, stderr=subprocess.DEVNULL) as process:
            while len(site.pages_asked) < 2 and process.poll() is None:
                time.sleep(0.01)
            assert any(on_workers(dask, count_leases).values())
            process.kill()
        # The lease is waiting for its first pages, so it ends only by being given up.
        while any(on_workers(dask, count_leases).values()):
            time.sleep(0.05)
        assert "/23" not in site.paths
        site.routes["*"] = any_page()
        orbseek.crawl(data="far", cluster=dask.address)
    assert len(documents("far")) == 25


def test_a_lost_scheduler_ends_a_crawl_with_a_message():
    with Dask(1) as doomed, Site(slow_routes()) as site:
        site.routes["/3"] = lambda hit: doomed.kill(doomed.scheduler) or page("Last")
        done = command("crawl", site.url(), "--cluster", doomed.address)
    assert done.returncode == 2 and "is gone" in done.stderr


def test_logins_cookies_and_authorities_travel_with_a_lease(dask, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path("ca.pem")
    monkeypatch.setenv("WIKI_TOKEN", "a-long-secret")
    with Site(authority=authority) as site, Site({"*": any_page()}) as other:
        home = page("Home", "a-long-secret", ["a", other.url("/b")])
        site.routes |= {"/": Reply(home, headers={"Set-Cookie": "visit=1"}), "/a": page("A")}
        Path("orbseek.toml").write_text(
            '[crawl]\nca_file = "ca.pem"\n'
            f'[crawl.logins."{site.origin}"]\ntoken = "${{WIKI_TOKEN}}"'
        )
        orbseek.crawl([site.url(), other.url()], "far", cluster=dask.address)
    (sent,) = (hit.headers for hit in site.hits if hit.path == "/a")
    assert (sent["Authorization"], sent["Cookie"]) == ("Bearer a-long-secret", "visit=1")
    assert not any({"Authorization", "Cookie"} & hit.headers.keys() for hit in other.hits)
    assert len(documents("far")) == 4 and b"secret" not in b"".join(documents("far"))


def test_a_public_site_leads_no_worker_to_a_private_address(dask):
    def make_one_address_public():
        from crawler import urls

        urls.is_public = lambda host: host == "127.0.0.2"

    on_workers(dask, make_one_address_public)
    with Site({"*": any_page()}) as private, Site(address="127.0.0.2") as public:
        public.routes["/"] = page("Home", links=[private.url("/inside")])
        orbseek.crawl(public.url(), "far", scope="web", cluster=dask.address)
        assert [Document.unpack(one).id.decode() for one in documents("far")] == [public.url()]
        assert "private address" in command("why", private.url("/inside"), "--data", "far").stdout
        assert not private.hits


def test_a_host_that_is_down_and_rendering_are_told_of(dask):
    with pytest.raises(orbseek.OrbseekError, match="connection refused"):
        orbseek.crawl(f"http://127.0.0.1:{closed_port()}/", "far", cluster=dask.address)
    Path("orbseek.toml").write_text('[crawl]\nrender = ["."]')
    with pytest.raises(SettingsError, match="does not work on a cluster"):
        orbseek.crawl(f"http://127.0.0.1:{closed_port()}/", "far", cluster=dask.address)


def test_each_fault_of_a_tls_cluster_is_named(tmp_path, monkeypatch):
    import dask.config

    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca := str(tmp_path / "ca.pem"))
    both = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
    both.write_to_path(cert := str(tmp_path / "cert.pem"))
    tls = {"distributed.comm.tls.ca-file": ca, "distributed.comm.tls.client.cert": cert}
    (other := tmp_path / "other" / "orbseek-99.dist-info").mkdir(parents=True)
    (other / "METADATA").write_text("Name: orbseek\nVersion: 99\n")
    data = store([html("/", "text")])
    monkeypatch.setattr(cluster, "NO_WORKERS_SECONDS", 0)

    def wait_briefly(client, count, timeout, wait=distributed.Client.wait_for_workers):
        wait(client, count, timeout=0.1)

    with Dask(options=["--tls-ca-file", ca, "--tls-cert", cert]) as secure:
        with pytest.raises(ClusterError, match=r"No Dask scheduler.*certificates"):
            orbseek.build(data, cluster=secure.address)
        with dask.config.set(tls):
            with monkeypatch.context() as hurried, pytest.raises(ClusterError, match="no workers"):
                hurried.setattr(distributed.Client, "wait_for_workers", wait_briefly)
                orbseek.build(data, cluster=secure.address)
            (worker,) = secure.add_workers(1, PYTHONPATH=str(other.parent))
            with pytest.raises(ClusterError, match="has orbseek 99"):
                orbseek.build(data, cluster=secure.address)
            secure.kill(worker)
            (worker,) = secure.add_workers(1)
            with cluster.connect(secure.address) as idle, cluster.connect(secure.address) as busy:
                assert busy.submit(abs, -1).result() == 1
                task = busy.submit(time.sleep, 60)
                secure.kill(worker)
                with pytest.raises(ClusterError, match="no workers"):
                    task.result()
                secure.kill(secure.scheduler)
                with pytest.raises(ClusterError):
                    idle.submit(abs, -1).result()


@pytest.mark.parametrize("address", ["127.0.0.1:{}", "nonsense://127.0.0.1:{}", "127.0.0.1:x", ""])
def test_an_address_that_leads_nowhere_is_named(address, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with pytest.raises(ClusterError, match="No Dask scheduler"):
        orbseek.build(store([html("/", "text")]), cluster=address.format(closed_port()))


def test_a_missing_extra_gives_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ClusterError, match=r"pip install.*\[cluster\]"):
        orbseek.build(store([html("/", "text")]), cluster=f"127.0.0.1:{closed_port()}")
