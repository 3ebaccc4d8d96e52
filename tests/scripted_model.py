"""Run a real agent against a scripted model, in a network namespace that has only loopback.

`play` starts this file as a program inside the namespace. There it serves the script as Anthropic's Messages API,
OpenAI's Responses API and Gemini's API, runs the agent, and prints the requests that came.
"""

import fcntl
import json
import re
import shutil
import socket
import struct
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

URL = "http://127.0.0.1:8080"
"""The port is always free, since each run has a namespace of its own."""
SECONDS = 240
RECAP = "<state_snapshot>Notes were taken.</state_snapshot>"
_SET_FLAGS, _UP = 0x8914, 1


def why_not_isolated():
    """Why there can be no namespace here, or nothing if there can."""
    if not shutil.which("unshare"):
        return "there is no unshare"
    done = subprocess.run(["unshare", "-n", "true"], capture_output=True, text=True)
    return done.stderr.strip() or "unshare failed" if done.returncode else ""


def says(text):
    return {"type": "text", "text": text}


def calls(tool, **arguments):
    return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": tool, "input": arguments}


def play(command, replies, *, folder, env):
    """Run `command` with nothing but `env`. Returns the request that drew each of `replies`, a list of blocks each."""
    job = {"command": ["env", "-i", *(f"{name}={value}" for name, value in env.items()), *command], "replies": replies}
    inside = ["unshare", "-n", sys.executable, "-P", __file__]
    done = subprocess.run(inside, input=json.dumps(job), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    requests = json.loads(done.stdout)
    assert len(requests) == len(replies), done.stderr
    return requests


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = _APIS.get(re.split("[/:]", self.path.partition("?")[0])[-1])
        if self.path.endswith(":generateContent"):  # Gemini CLI asks for a recap
            self.send_response(200)
            self.end_headers()
            return self.wfile.write(json.dumps(next(_gemini(request, [says(RECAP)]))[1]).encode())
        if not api:
            return self.send_error(404)
        blocks = [says("Done.")]
        if request.get("tools") or api is _openai:  # a request without tools is an aside, such as for a title
            self.server.requests.append(request)
            blocks = next(self.server.replies, blocks)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, fields in api(request, blocks):
            event = (
                f"event: {name}\ndata: {json.dumps({'type': name, **fields})}"
                if name
                else f"data: {json.dumps(fields)}"
            )
            self.wfile.write(f"{event}\n\n".encode())

    def log_message(self, *_):
        pass


def _anthropic(request, blocks):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": request["model"]}
    yield "message_start", {"message": message | {"content": [], "usage": usage}}
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield "content_block_start", {"index": index, "content_block": block | empty}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    reason = "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn"
    yield "message_delta", {"delta": {"stop_reason": reason}, "usage": usage}
    yield "message_stop", {}


def _openai(_, blocks):
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    yield "response.created", {"response": response}
    for block in blocks:
        if block["type"] == "text":
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": block["text"]}]}
        elif "freeform" in block["input"]:
            item = {"type": "custom_tool_call", "name": block["name"], "input": block["input"]["freeform"]}
        else:
            namespace, _, name = block["name"].rpartition(".")
            item = {"type": "function_call", "name": name, "arguments": json.dumps(block["input"])}
            item |= {"namespace": namespace} if namespace else {}
        yield "response.output_item.done", {"item": item | {"id": uuid.uuid4().hex, "call_id": block.get("id")}}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    yield "response.completed", {"response": response | {"usage": usage}}


def _gemini(request, blocks):
    usage = {"usageMetadata": {"promptTokenCount": len(json.dumps(request)) // 4}}
    parts = [
        {"text": one["text"]}
        if one["type"] == "text"
        else {"functionCall": {"name": one["name"], "args": one["input"]}}
        for one in blocks
    ]
    yield "", {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]} | usage


_APIS = {"messages": _anthropic, "responses": _openai, "streamGenerateContent": _gemini}


def main():
    job = json.load(sys.stdin)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    with ThreadingHTTPServer(("127.0.0.1", int(URL.rpartition(":")[2])), Handler) as server:
        server.replies, server.requests = iter(job["replies"]), []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        done = subprocess.run(job["command"], stdin=subprocess.DEVNULL, stdout=sys.stderr, timeout=SECONDS)
        server.shutdown()
    json.dump(server.requests, sys.stdout)
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
