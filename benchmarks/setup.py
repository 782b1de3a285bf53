"""The peers, and the real sites: Debian's documentation packages, served by nginx on loopback."""

import compileall
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import tomllib
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
ORBSEEK = str(Path(sys.executable).with_name("orbseek"))
SITES_DIR = Path(os.environ.get("SITES_DIR", Path(tempfile.gettempdir(), "real-sites")))
PROGRAMS = {"wget": "wget", "wget2": "wget2", "wrk": "wrk", "omindex": "xapian-omega"}


class Site(NamedTuple):
    name: str
    port: int
    start: str

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/{self.start}"

    @property
    def own_urls(self) -> str:
        """An option for wget and wget2, which would follow a link to another port. wget2
        also holds the paths of its files to it."""
        return rf"--accept-regex=^(http://127\.0\.0\.1:{self.port})?/"

    @property
    def folder(self) -> Path:
        return SITES_DIR / self.name


_ROWS = [line.split("\t") for line in (HERE / "sites.tsv").read_text().splitlines()[1:]]
SITES = {name: Site(name, int(port), start) for name, port, _, _, start in _ROWS}


def install_peers() -> None:
    for package in "orbseek", "crawler", "indexer", "ranker", "searcher", "orbcore":
        compileall.compile_dir(HERE.parent / package, quiet=1)  # as installing would
    peers = tomllib.loads((HERE.parent / "pyproject.toml").read_text())["dependency-groups"][
        "peers"
    ]
    present = {package.name.lower().replace("_", "-") for package in distributions()}
    if missing := [peer for peer in peers if peer.partition("[")[0] not in present]:
        subprocess.run([sys.executable, "-m", "pip", "install", "-qq", *missing], check=True)
    if missing := [package for program, package in PROGRAMS.items() if not shutil.which(program)]:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", *missing], check=True)


def served(names: list[str]) -> list[Site]:
    """These sites, with their server started if it is not up. `benchmarks/serve stop` ends it."""
    sites = [SITES[name] for name in names]
    if not all(map(_is_up, sites)):
        subprocess.run([HERE / "serve", "start", *names], check=True, stdout=subprocess.DEVNULL)
    return sites


def _is_up(site: Site) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", site.port)) == 0
