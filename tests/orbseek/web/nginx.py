"""nginx on a free port with TLS, configured by the very lines in the manual."""

import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import trustme

from tests.corpus import ROOT

NGINX = shutil.which("nginx")
_TEMPORARY = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"


@contextmanager
def nginx(folder, upstream_port):
    (lines,) = re.findall(r"(?s)```nginx\n(.*?)```", (ROOT / "docs" / "serving.md").read_text())
    certificate = trustme.CA().issue_cert("127.0.0.1")
    certificate.private_key_and_cert_chain_pem.write_to_path(folder / "tls.pem")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off;
            {" ".join(f"{name}_temp_path {name};" for name in _TEMPORARY)}
            server {{
                listen 127.0.0.1:{port} ssl;
                ssl_certificate tls.pem; ssl_certificate_key tls.pem;
                {lines.replace(":8080", f":{upstream_port}")}
            }}
        }}""")
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while not _is_listening(port):
                assert process.poll() is None
                time.sleep(0.02)
            yield f"https://127.0.0.1:{port}"
        finally:
            process.terminate()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
