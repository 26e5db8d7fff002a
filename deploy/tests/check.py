"""Checks the chart, the Compose file and the dashboard. `scripts/check-deploy` runs it."""

import itertools
import json
import os
import secrets
import ssl
import sys
import tempfile
import tomllib
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

import chart
import dashboard
from containers import Container, Fleet
from processes import Failed, Servers, expect, fetch, output

DEPLOY = Path(__file__).resolve().parents[1]

CONFIG = """
[[auth.operator_keys]]
hash = "{director}"
role = "director"

[[tenants.red.keys]]
hash = "{game}"
role = "game"

[queues.duel]
tick = "100ms"
params_file = "duel.json"
allocator = "fleet"

[allocators.fleet]
kind = "static"
servers = [{{ address = "127.0.0.1:7777", region = "eu" }}]
"""

players = (f"player-{number}" for number in itertools.count())


class Game:
    """A game's backend, calling a fleet's frontend."""

    def __init__(self, fleet: Fleet, key: str = "", authority: str = "") -> None:
        address = fleet.logged("frontend", "listening")["http"]
        self.url = f"{'https' if authority else 'http'}://{address}/v1/tickets"
        self.headers = {"authorization": f"Bearer {key}"} if key else {}
        self.trust = ssl.create_default_context(cadata=authority) if authority else None

    def enqueue(self, queue: str, wait: str = "0s") -> str:
        player = {"id": next(players), "attributes": {"rating": 1500}, "rtt_ms": {"eu": 20}}
        body = json.dumps({"queue": queue, "players": [player], "wait": wait}).encode()
        status, reply = fetch(urllib.request.Request(self.url, body, self.headers), self.trust)
        expect(status == 200, f"the frontend refuses a ticket: {reply}")
        return str(json.loads(reply)["state"])

    def make_a_match(self) -> None:
        self.enqueue("duel")
        state = self.enqueue("duel", wait="60s")
        expect(state == "ASSIGNED", f"two players were not matched; one is {state}")


def expect_refusal(words: str, attempt: Callable[[], object]) -> None:
    try:
        attempt()
    except Failed as refusal:
        expect(words in str(refusal), f"expected {words!r} in: {refusal}")
    else:
        raise Failed(f"nothing was refused with {words!r}")


def tls_secret(folder: Path) -> dict[str, str]:
    new = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "1"]
    authority, signer, certificate, key = (
        folder / name for name in ("ca.crt", "ca.key", "tls.crt", "tls.key")
    )
    usage = "keyUsage=critical,keyCertSign"
    output(*new, "-subj", "/CN=authority", "-addext", usage, "-out", authority, "-keyout", signer)
    output(
        *new,
        *("-subj", "/CN=server", "-out", certificate, "-keyout", key),
        *("-CA", authority, "-CAkey", signer),
        *("-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"),
    )
    return {file.name: file.read_text() for file in (authority, certificate, key)}


def check_stores(cluster: chart.Cluster) -> None:
    """The chart renders no deployment that lacks Redis or whose frontends lack one database."""

    def requires_history(values: chart.Object) -> bool:
        return "key: history-url\n                  optional: false" in cluster.render(values)

    redis = {"secrets": {"redisUrl": "redis://redis"}}
    url = "postgres://db/matchwright"
    expect_refusal("need Redis", lambda: cluster.render({}))
    expect_refusal("secrets.historyUrl", lambda: cluster.render(redis))
    expect_refusal("historyUrl", lambda: cluster.render(redis | {"frontend": {"replicas": 1}}))
    other_url = {"config": f"[history]\n[allocators.a]\nurl = '{url}'"}
    expect_refusal("historyUrl", lambda: cluster.render(redis | other_url))
    expect(requires_history({"secrets": {"name": "own"}}), "a pod can start without history-url")
    readers = cluster.render({"secrets": {"name": "own"}}).count("key: history-url")
    expect(readers == 2, "history-url should go to the frontend and the backend alone")
    elsewhere: list[chart.Object] = [
        {"config": f"[history]\nconnections = 8\nurl = '{url}'"},
        {"frontend": {"env": [{"name": "MATCHWRIGHT_HISTORY__URL", "value": url}]}},
        {"frontend": {"replicas": 0}},
    ]
    for values in elsewhere:
        expect(not requires_history(redis | values), f"{values} should need no history-url")

    # With a cluster to look at, a Secret of the default name need not be named.
    def install(*entries: str) -> None:
        secret = ["secret", "generic", "check-matchwright"]
        cluster.run("kubectl", "delete", "secret", "check-matchwright", "--ignore-not-found")
        cluster.run("kubectl", "create", *secret, *(f"--from-literal={it}=x" for it in entries))
        cluster.run("helm", "install", "check", chart.CHART, "--dry-run=server")

    expect_refusal("history-url", lambda: install("redis-url"))
    install("redis-url", "history-url")


def check_chart(binaries: Path, scratch: Path) -> None:
    game_key, director_key = (
        json.loads(output(binaries / "matchwright", "key", "new", "--json")) for _ in range(2)
    )
    everything = {
        "config": CONFIG.format(game=game_key["hash"], director=director_key["hash"]),
        "files": {"duel.json": "// The defaults.\n{}"},
        "secrets": {
            "redisUrl": "rediss+sentinel://:secret@one:26379,two:26379/main",
            "historyUrl": "postgres://matchwright:secret@db/matchwright",
            "directorKey": director_key["key"],
            "tokenSecret": secrets.token_hex(),
        },
        "image": {"pullSecrets": [{"name": "registry"}]},
        "tls": {"secretName": "certificate"},
        "openMatchNames": True,
        "defaults": {
            "nodeSelector": {"pool": "games"},
            "tolerations": [{"key": "games", "operator": "Exists"}],
            "podLabels": {"team": "platform"},
            "env": [{"name": "MATCHWRIGHT_LOG__FORMAT", "value": "text"}],
        },
        "frontend": {"serviceType": "LoadBalancer", "serviceAnnotations": {"scheme": "internal"}},
        "query": {"replicas": 0},
        "director": {
            "volumes": [{"name": "agones", "secret": {"secretName": "certificate"}}],
            "volumeMounts": [{"name": "agones", "mountPath": "/secrets"}],
        },
    }
    with Servers(scratch / "cluster") as servers:
        cluster = chart.Cluster(servers)
        named = {"secrets": {"name": "own"}}
        plain = cluster.render(named)
        chart.check_selectors(cluster.admit(plain))
        objects = cluster.admit(cluster.render(everything))
        chart.check_selectors(objects)
        services, deployments = (chart.of_kind(objects, it) for it in ("Service", "Deployment"))
        expect("open-match-query" in services and "open-match" not in plain, "openMatchNames")
        headless = {name for name, it in services.items() if it["spec"]["clusterIP"] == "None"}
        expect(
            headless == {f"open-match-{it}" for it in ("frontend", "backend", "query")}, "headless"
        )
        expect(deployments["check-matchwright-query"]["spec"]["replicas"] == 0, "query.replicas")

        # These show that the checks above can fail.
        as_root = plain.replace("runAsNonRoot: true", "runAsNonRoot: false")
        expect_refusal("PodSecurity", lambda: cluster.admit(as_root))
        expect_refusal("unknown field", lambda: cluster.admit(plain.replace("maxSurge", "surge")))
        expect_refusal("replica", lambda: cluster.render(named | {"backend": {"replica": 3}}))
        check_stores(cluster)
    print("The API server admits the chart, as a restricted workload.")

    with Servers(scratch / "chart") as servers:
        tls = tls_secret(servers.folder)
        fleet = Fleet(servers, binaries, list(chart.containers(objects, {"certificate": tls})))
        game = Game(fleet, game_key["key"], tls["ca.crt"])
        game.make_a_match()
        print("The chart's settings make a match, with keys and TLS.")
        # Alone in its queue, so there is always a ticket waiting.
        game.enqueue("teams")
        print(f"All {dashboard.check(fleet, game.make_a_match)} panels of the dashboard have data.")


def compose_containers(scratch: Path) -> Iterator[Container]:
    env = {"PATH": os.environ["PATH"], "HOME": str(scratch)}
    file = ["--file", str(DEPLOY / "compose.yaml"), "--profile", "monitoring"]
    rendered = json.loads(output("docker-compose", *file, "config", "--format", "json", env=env))
    for name, service in rendered["services"].items():
        mounts: dict[str, dict[str, str]] = {folder: {} for folder in service.get("tmpfs", [])}
        for volume in service.get("volumes", []):
            source, is_bound = Path(volume["source"]), volume["type"] == "bind"
            expect(source.exists() or not is_bound, f"{name} mounts {source}, which is missing")
            files = source.glob("*") if is_bound else []
            mounts[volume["target"]] = {file.name: file.read_text() for file in files}
        if service["image"].startswith("matchwright:"):
            yield Container(name, service["command"], service.get("environment", {}), mounts)


def check_compose(binaries: Path, scratch: Path) -> None:
    # On loopback, where they run here, the servers would start without it.
    config = tomllib.loads((DEPLOY / "compose/config/matchwright.toml").read_text())
    expect(config.get("auth", {}).get("anonymous_tenant"), "Compose needs auth.anonymous_tenant")
    with Servers(scratch / "compose") as servers:
        Game(Fleet(servers, binaries, list(compose_containers(scratch)))).make_a_match()
    print("The Compose file's settings make a match.")


def check_versions(binaries: Path) -> None:
    version = output(binaries / "matchwright", "--version").split()[1]
    for file, line in [
        ("helm/matchwright/Chart.yaml", f"appVersion: {version}\n"),
        ("compose.yaml", f"image: matchwright:{version}\n"),
    ]:
        expect(line in (DEPLOY / file).read_text(), f"deploy/{file} should have {line}")


def main() -> None:
    binaries = Path(sys.argv[1]).resolve()
    for name in ("", "-frontend", "-query", "-backend", "-director"):
        binary = binaries / f"matchwright{name}"
        expect(binary.exists(), f"{binary} is missing; run `cargo build --workspace`")
    check_versions(binaries)
    with tempfile.TemporaryDirectory() as scratch:
        check_chart(binaries, Path(scratch))
        check_compose(binaries, Path(scratch))


if __name__ == "__main__":
    try:
        main()
    except Failed as failure:
        sys.exit(f"error: {failure}")
