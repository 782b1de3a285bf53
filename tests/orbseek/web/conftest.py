import pytest

import orbseek
from tests.orbseek.web.serving import Server, site_routes
from tests.web import Site


@pytest.fixture(scope="session")
def sites():
    with Site(site_routes()) as english, Site({"/": GERMAN}) as german:
        yield english, german


@pytest.fixture(scope="session")
def data(sites, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "data"
    folder.with_name("empty.toml").touch()
    where = {"data": folder, "config": folder.with_name("empty.toml")}
    orbseek.crawl([site.url("/") for site in sites], **where)
    orbseek.build(**where)
    return folder


@pytest.fixture(scope="session")
def server(data, sites):
    """The first site may use the widget."""
    flags = "--workers", 2, "--cors", sites[0].url("/"), "--log-queries"
    with Server(data, "--config", data.with_name("empty.toml"), *flags) as running:
        yield running


GERMAN = (
    '<html lang="de"><title>Spinnen</title><p>Die Spinne webt ihr Netz, und der Faden heißt auf '
    "Englisch silk. Sie wartet in der Mitte, bis sich eine Fliege darin verfängt."
)
