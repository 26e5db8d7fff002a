"""The dashboard's queries, put to a real Prometheus that scrapes a fleet at work."""

import json
import time
import urllib.parse
from collections.abc import Callable
from pathlib import Path

from containers import Fleet
from processes import PATIENCE_SECONDS, expect, fetch, free_port

MONITORING = Path(__file__).resolve().parents[1] / "monitoring"


def queries() -> dict[str, str]:
    """By their panels' titles, with Grafana's variables filled in."""
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    found = {it["title"]: target["expr"] for it in panels for target in it.get("targets", [])}
    for variable, value in {"$tenant": ".*", "$queue": ".*", "$__rate_interval": "1m"}.items():
        found = {title: query.replace(variable, value) for title, query in found.items()}
    return found


def check(fleet: Fleet, make_a_match: Callable[[], None]) -> int:
    """Makes matches until every panel has a number to show. Gives how many panels there are."""
    servers, address = fleet.servers, f"127.0.0.1:{free_port()}"
    config = {
        "global": {"scrape_interval": "500ms"},
        "scrape_configs": [
            {"job_name": "fleet", "static_configs": [{"targets": list(fleet.metrics.values())}]}
        ],
    }
    (servers.folder / "prometheus.json").write_text(json.dumps(config))
    servers.start(
        "prometheus",
        "prometheus",
        "--config.file=prometheus.json",
        "--storage.tsdb.path=series",
        f"--web.listen-address={address}",
    )
    servers.wait_for("Prometheus", lambda: fetch(f"http://{address}/-/ready")[0] == 200)

    def shows_a_number(query: str) -> bool:
        status, reply = fetch(f"http://{address}/api/v1/query?query={urllib.parse.quote(query)}")
        expect(status == 200, f"Prometheus refuses {query}: {reply}")
        return any(it["value"][1] != "NaN" for it in json.loads(reply)["data"]["result"])

    blank, deadline = queries(), time.monotonic() + PATIENCE_SECONDS / 2
    expect(blank, "the dashboard has no queries")
    while blank and time.monotonic() < deadline:
        make_a_match()
        blank = {title: query for title, query in blank.items() if not shows_a_number(query)}
    expect(not blank, f"these panels stay blank: {', '.join(blank)}")
    return len(queries())
