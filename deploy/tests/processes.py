"""Programs and servers on loopback, with their files in one scratch folder."""

import socket
import ssl
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

PATIENCE_SECONDS = 120


class Failed(Exception):
    """A check did not hold."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def output(*command: str | Path, given: str = "", env: Mapping[str, str] | None = None) -> str:
    """What a program prints. Its failure is the check's."""
    ended = subprocess.run(
        command, input=given, env=env, capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )
    expect(ended.returncode == 0, f"{command[0]} failed:\n{ended.stdout}{ended.stderr}")
    return ended.stdout


def fetch(
    request: str | urllib.request.Request, trust: ssl.SSLContext | None = None
) -> tuple[int, str]:
    """The status and body of a reply, or status 0 if nothing listens."""
    direct = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust)
    )
    try:
        with direct.open(request, timeout=PATIENCE_SECONDS) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read().decode()
    except OSError as error:
        return 0, str(error)


class Servers(ExitStack):
    """Kills what it has started when its `with` ends."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        folder.mkdir()
        self.folder = folder
        self.running: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, name: str, *command: str | Path, env: Mapping[str, str] | None = None) -> None:
        with (self.folder / f"{name}.log").open("w") as log:
            server = subprocess.Popen(command, env=env, cwd=self.folder, stdout=log, stderr=log)
        self.running[name] = self.enter_context(server)
        self.callback(server.kill)

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text()

    def wait_for(self, what: str, ask: Callable[[], T | None]) -> T:
        """Asks until there is an answer, unless a server ends first."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (answer := ask()):
            for name, server in self.running.items():
                expect(server.poll() is None, f"{name} has ended:\n{self.log(name)[-3000:]}")
            expect(time.monotonic() < deadline, f"gave up waiting for {what}")
            time.sleep(0.1)
        return answer
