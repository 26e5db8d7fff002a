"""A pretend fleet of game servers behind the allocation webhook. Its region `eu` is full."""

import hmac
import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

SIGNING_SECRET = b"for-this-example-only"


def is_signed(header: str, body: bytes) -> bool:
    sent, _, signature = header.removeprefix("t=").partition(",v1=")
    expected = hmac.new(SIGNING_SECRET, sent.encode() + b"." + body, "sha256").hexdigest()
    genuine = hmac.compare_digest(signature.encode(), expected.encode())
    return genuine and abs(time.time() - int(sent)) < 300


class Fleet(ThreadingHTTPServer):
    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), Hook)
        self.url = f"http://127.0.0.1:{self.server_port}/allocate"
        # By match id: the regions that were asked for, and the match as its server was told it.
        self.asked: dict[str, list[str]] = {}
        self.hosted: dict[str, Any] = {}

    def answer(self, request: Any) -> tuple[int, Any]:
        match = request["match"]
        if request["action"] == "release":
            self.hosted.pop(match["id"], None)
        elif request["action"] == "allocate":
            self.asked.setdefault(match["id"], []).append(request["region"])
            if request["region"] == "eu":
                return 429, {"message": "every server in eu is busy"}
            # A repeated call gets the same server.
            self.hosted.setdefault(match["id"], match)
            number = list(self.hosted).index(match["id"]) + 1
            return 200, {"connection": f"us-{number}.example:7777"}
        return 200, {}


class Hook(BaseHTTPRequestHandler):
    server: Fleet

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        if is_signed(self.headers.get("matchwright-signature", ""), body):
            status, reply = self.server.answer(json.loads(body))
        else:
            status, reply = 401, {"message": "the signature is wrong"}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass
