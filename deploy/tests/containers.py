"""Runs the commands, variables and files of containers as plain processes."""

import json
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from processes import PATIENCE_SECONDS, Servers, expect, fetch, free_port


@dataclass
class Container:
    name: str
    command: list[str]
    env: dict[str, str]
    # By folder, its files' names and texts.
    mounts: dict[str, dict[str, str]]
    # Paths on the operator's port.
    probes: list[str] = field(default_factory=lambda: ["/readyz"])

    def unpack(self, binaries: Path, folder: Path) -> tuple[list[str], dict[str, str]]:
        """Writes its files under `folder`. Gives its command and variables, with paths to suit."""
        root = folder / self.name
        for mount, files in self.mounts.items():
            Path(f"{root}{mount}").mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                Path(f"{root}{mount}", name).write_text(text)

        def moved(text: str) -> str:
            if not text.startswith("/"):
                return text
            # The rest of the image is read-only, and has nothing of ours.
            is_mounted = any(Path(text).is_relative_to(mount) for mount in self.mounts)
            expect(is_mounted, f"the {self.name} is given {text}, where nothing is mounted")
            return f"{root}{text}"

        program, *arguments = self.command
        env = {name: moved(value) for name, value in self.env.items()}
        return [str(binaries / program), *map(moved, arguments)], env

    def check_settings(self, binaries: Path, folder: Path) -> None:
        """Has the binary read its settings as they are, without binding or dialling what they name.

        It reports all of a config's mistakes at once, so one that is added must be the only one.
        """
        command, env = self.unpack(binaries, folder)
        ended = subprocess.run(
            [*command, "--set", "planted=1"],
            env=env,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        is_alone = re.fullmatch(r"error: planted \(from --set\).*\n", ended.stderr)
        expect(is_alone, f"the {self.name} refuses its settings:\n{ended.stderr}")


class Fleet:
    """The containers, running, with every address moved to loopback and history in a file."""

    def __init__(self, servers: Servers, binaries: Path, containers: list[Container]) -> None:
        self.servers = servers
        self.metrics: dict[str, str] = {}
        redis, backend = free_port(), free_port()
        servers.start("redis", "redis-server", "--bind", "127.0.0.1", "--port", str(redis))
        for container in containers:
            container.check_settings(binaries, servers.folder)
            command, env = container.unpack(binaries, servers.folder)
            scheme = env.get("MATCHWRIGHT_DIRECTOR__BACKEND", "http:").split(":")[0]
            settings = {
                "listen": "127.0.0.1",
                "metrics.listen": "127.0.0.1",
                "metrics.port": 0,
                "log.format": "json",
                "redis": f"redis://127.0.0.1:{redis}",
                "history.url": "none",
                # Shared with the tests, since an unoptimised build compiles modules slowly.
                "sandbox.cache_dir": binaries.parent / "tmp/compiled",
                "director.backend": f"{scheme}://127.0.0.1:{backend}",
                **{f"{it}.http_port": 0 for it in ("frontend", "query", "backend")},
                **{f"{it}.grpc_port": 0 for it in ("frontend", "query")},
                "backend.grpc_port": backend,
            }
            flags = [f"--set={key}={value}" for key, value in settings.items()]
            env["TMPDIR"] = str(servers.folder / container.name / "tmp")
            servers.start(container.name, *command, *flags, env=env)
        for container in containers:
            self.probe(container)

    def logged(self, name: str, message: str) -> dict[str, str]:
        def find() -> dict[str, str] | None:
            *lines, _unfinished = self.servers.log(name).split("\n")
            events = (json.loads(line) for line in lines if line.startswith("{"))
            return next((event for event in events if event["message"] == message), None)

        return self.servers.wait_for(f"the {name} to log {message!r}", find)

    def probe(self, container: Container) -> None:
        address = self.logged(container.name, "serving metrics")["address"]
        self.metrics[container.name] = address
        self.servers.wait_for(
            f"the probes of the {container.name}",
            lambda: all(fetch(f"http://{address}{path}")[0] == 200 for path in container.probes),
        )
