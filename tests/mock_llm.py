"""A scripted chat endpoint on loopback."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def reply(body, status=200, headers=(), drip=0):
    """A raw reply. With `drip`, that many seconds pass after each byte."""
    return status, body if isinstance(body, bytes) else json.dumps(body).encode(), dict(headers), drip


def says(text, finish_reason="stop", beside=(), **options):
    """A completion. `beside` holds the message's other fields."""
    message = {"content": text, **dict(beside)}
    return reply({"choices": [{"message": message, "finish_reason": finish_reason}]}, **options)


def says_json(value):
    return says(json.dumps(value))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, self.headers["Authorization"], request))
        server.prompts.append(request["messages"][1]["content"])
        status, body, headers, drip = server.replies.pop(0) if server.replies else server.answer(server.prompts[-1])
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(OSError):
            for chunk in (bytes([byte]) for byte in body) if drip else [body]:
                self.wfile.write(chunk)
                time.sleep(drip)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """A server at `url` that gives each of its `replies` once, and then `answer(prompt)`.

    It notes each path, authorization and body in `requests`, and each user's message in `prompts`.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.answer = f"http://127.0.0.1:{server.server_port}", lambda _: says("{}")
        server.replies, server.requests, server.prompts = [], [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
