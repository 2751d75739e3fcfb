"""A language model behind an OpenAI-compatible server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import QADR, SAMPLE

KEY = "sk-test-0123456789"


def completion(content, finish_reason="stop"):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content},
        "finish_reason": finish_reason,
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107}
    return {"id": "1", "model": "served", "choices": [choice], "usage": usage}


@pytest.fixture(name="model")
def chat_server(monkeypatch):
    """It gives the gold answer, after what `script[pq_id]` lists: a status, a body or a function."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            pair = next(
                (p for p in SAMPLE if p.question in request["messages"][-1]["content"]), SAMPLE.pairs[QADR]
            )
            served.requests.append(request | {"pq_id": pair.pq_id, "key": self.headers["Authorization"]})
            reply = (served.script.get(pair.pq_id) or [completion(f"1. «{pair.answers[0].text}»")]).pop(0)
            reply = served.rejects(request) or (reply() if callable(reply) else reply)
            status = reply if isinstance(reply, int) else 400 if "param" in str(reply) else 200
            if isinstance(reply, int):
                reply = {"error": {"message": f"No: {self.headers['Authorization']}"}}
            body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    served = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    served.script, served.requests, served.rejects = {}, [], lambda request: None
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    yield served
    served.shutdown()
    served.server_close()
