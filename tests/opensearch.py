"""Real OpenSearch nodes on loopback, from the installation that $OPENSEARCH_PREFIX names:

micromamba create -y -p DIR -c conda-forge opensearch
"""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from opensearchpy import OpenSearch, TransportError

PREFIX = Path(os.environ.get("OPENSEARCH_PREFIX", "/opt/opensearch"))
HOME = PREFIX / "libexec" / "opensearch"
NOBODY = 65534  # OpenSearch will not run as root
MODULES = "analysis-common", "lang-mustache", "lang-painless", "mapper-extras", "transport-netty4"
QUICK_START = (
    *("-Xms400m", "-Xmx400m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
    *("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"),
)
_LOGGING = """\
appender.console.type = Console
appender.console.name = console
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Node:
    """Runs Java itself, as OpenSearch's script would start three more JVMs first."""

    def __init__(self, java_options=QUICK_START, settings=None):
        self.port, self._java_options = free_port(), java_options
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = OpenSearch(self.url, timeout=120, max_retries=0)
        self._settings = {
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "cluster.routing.allocation.disk.threshold_enabled": "false",
            **(settings or {"discovery.type": "single-node", "transport.port": 0}),
        }

    def __enter__(self):
        self._home = home = Path(tempfile.mkdtemp(prefix="opensearch-"))
        for name in "config", "plugins", "modules", "logs", "data", "tmp":
            (home / name).mkdir()
        for name in "bin", "lib", *(f"modules/{module}" for module in MODULES):
            (home / name).symlink_to(HOME / name)
        (home / "config" / "log4j2.properties").write_text(_LOGGING)
        self._user = NOBODY if os.getuid() == 0 else None
        if self._user:
            for path in home, *home.iterdir():
                os.chown(path, NOBODY, NOBODY, follow_symlinks=False)
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()
        shutil.rmtree(self._home)

    def start(self):
        home = self._home
        command = [
            PREFIX / "lib/jvm/bin/java",
            *self._java_options,
            f"-javaagent:{HOME}/agent/opensearch-agent.jar",
            f"-Djava.io.tmpdir={home}/tmp",
            f"-Dopensearch.path.home={home}",
            f"-Dopensearch.path.conf={home}/config",
            "-Dopensearch.distribution.type=tar",
            "-Dlog4j2.disable.jmx=true",
            f"--class-path={HOME}/lib/*",
            "org.opensearch.bootstrap.OpenSearch",
            *(f"-E{name}={value}" for name, value in self._settings.items()),
        ]
        with (home / "output").open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            self.process = subprocess.Popen(command, cwd=home, user=self._user, **streams)

    def wait(self, **conditions):
        """Until the cluster answers, and meets these conditions of its health."""
        while True:
            assert self.process.poll() is None, (self._home / "output").read_text()
            with suppress(TransportError):
                return self.client.cluster.health(**{"wait_for_status": "yellow", **conditions})
            time.sleep(0.1)

    def kill(self):
        self.process.kill()
        self.process.wait()
