import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

from qrcd_eval import load_gold
from qrcd_eval.registry import SPLITS
from tests.support import DATA, ROOT, data_file, unavailable, write_gold_2023

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _offline():
    """No test reaches beyond this machine."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"QRCD_OFFLINE": "1", "HF_HUB_OFFLINE": "1", "QRCD_DATA_DIR": str(DATA)}.items():
            patch.setenv(name, value)
        for name in ("FARASA_JAR", "FORCE_COLOR", "GITHUB_ACTIONS"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture
def qrcd():
    for files in SPLITS.values():
        for source in files.all:
            if not source.shipped:
                data_file(source.name)


@pytest.fixture
def no_data(tmp_path, monkeypatch):
    monkeypatch.setenv("QRCD_DATA_DIR", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture(scope="session")
def gold_2023(tmp_path_factory):
    return load_gold(write_gold_2023(tmp_path_factory.mktemp("gold") / "gold.jsonl"))


@pytest.fixture
def server(monkeypatch):
    """On loopback. `replies[path]` lists what to answer in turn: bytes, a status, "cut" or "hang"."""
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests.append(self.path)
            reply = (served.replies.get(self.path) or [404]).pop(0)
            if reply == "hang":
                over.wait(20)
                return
            body = reply if isinstance(reply, bytes) else b""
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("Content-Length", "99" if reply == "cut" else str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    served = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    served.replies, served.requests, served.url = {}, [], f"http://127.0.0.1:{served.server_port}"
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.delenv("QRCD_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("qrcd_eval.download.PAUSE_SECONDS", 0)
    yield served
    over.set()
    served.shutdown()
    served.server_close()


@pytest.fixture(scope="session")
def jar(tmp_path_factory):
    """A stand-in that speaks Farasa's line protocol."""
    if not (shutil.which("javac") and find_spec("farasa")):
        unavailable("needs farasapy, and a JDK to compile the stand-in jar")
    folder = tmp_path_factory.mktemp("jar")
    subprocess.run(["javac", "-encoding", "UTF-8", "-d", folder, ROOT / "tests/StandIn.java"], check=True)
    subprocess.run(["jar", "cfe", "stand-in.jar", "StandIn", "StandIn.class"], cwd=folder, check=True)
    return folder / "stand-in.jar"
