"""An OpenAI-compatible server on loopback, whose answers a test decides."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Raw:
    """An answer that is not a plain completion. `pause` comes before each byte of the body."""

    status: int = 200
    body: str = ""
    headers: dict = field(default_factory=dict)
    pause: float = 0.0


@dataclass
class Seen:
    url: str = ""
    requests: list = field(default_factory=list)
    authorizations: set = field(default_factory=set)
    headers: set = field(default_factory=set)
    times: list = field(default_factory=list)


@contextmanager
def chat_server(answer, whole_request=False):
    """`answer` gets a request or its messages, and returns text, a `Raw`, or None to hang up."""
    seen = Seen()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.requests.append(request)
            seen.authorizations.add(self.headers["Authorization"])
            seen.headers.update(self.headers)
            seen.times.append(time.monotonic())
            asked = request if whole_request else request["messages"]
            reply = answer(asked) if self.path == "/v1/chat/completions" else Raw(404)
            if isinstance(reply, str):
                reply = Raw(body=json.dumps({"choices": [{"message": {"content": reply}}]}))
            if reply:
                with suppress(ConnectionError):
                    self.send(reply)

        def send(self, reply):
            body = reply.body.encode()
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(body), **reply.headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            for part in [bytes([byte]) for byte in body] if reply.pause else [body]:
                time.sleep(reply.pause)
                self.wfile.write(part)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        seen.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield seen
        finally:
            server.shutdown()


def in_order(*replies):
    """These answers, and then the last one for ever."""
    waiting = list(replies)
    return lambda messages: waiting.pop(0) if len(waiting) > 1 else waiting[0]
