"""Walks ten players from "Play" to their new ratings, and tells each step."""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fleet import Fleet

Party = tuple[str, ...]

PARTIES: list[Party] = [
    ("ann", "bob", "cy"),
    ("dee", "eve"),
    ("fay", "gus"),
    ("hal",),
    ("ivy",),
    ("jo",),
]
PATIENCE_SECONDS = 60


class Refused(Exception):
    pass


class Frontend:
    """The calls of a game and of its servers."""

    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")
        self.web = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(self, path: str, body: Any = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        try:
            with self.web.open(f"{self.url}/v1/{path}", data, PATIENCE_SECONDS) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            raise Refused(json.load(error)["message"]) from None

    def queue(self, party: Party) -> str:
        players = [{"id": name, "rtt_ms": {"eu": 20, "us": 35}} for name in party]
        return str(self.call("tickets", {"queue": "ranked", "players": players})["id"])

    def await_all(self, tickets: dict[Party, str], state: str) -> dict[Party, Any]:
        """A real client would follow /v1/tickets/ID/events."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            seen = {party: self.call(f"tickets/{ticket}") for party, ticket in tickets.items()}
            if all(ticket["state"] == state for ticket in seen.values()):
                return seen
            if time.monotonic() > deadline:
                sys.exit(f"Not every ticket became {state}: {json.dumps(list(seen.values()))}")
            time.sleep(0.1)

    def accept_all(self, tickets: dict[Party, str]) -> dict[Party, Any]:
        self.await_all(tickets, "CONFIRMING")
        for party, ticket in tickets.items():
            for name in party:
                self.call(f"tickets/{ticket}/accept", {"player": name})
        return self.await_all(tickets, "ASSIGNED")


def check(holds: bool, claim: str) -> None:
    """Tells only what has been seen to be true."""
    if not holds:
        sys.exit(f"This should have been true, and is not: {claim}")
    print(f"   {claim}")


def seats(match: Any) -> list[Any]:
    return [seat for team in match["teams"] for seat in team["players"]]


def roster(match: Any) -> str:
    return " v ".join(" ".join(seat["id"] for seat in team["players"]) for team in match["teams"])


def decline_once(frontend: Frontend) -> dict[Party, str]:
    print("1. Ten players queue:", ", ".join("+".join(party) for party in PARTIES))
    tickets = {party: frontend.queue(party) for party in PARTIES}
    asked = frontend.await_all(tickets, "CONFIRMING")
    hidden = all("match" not in ticket for ticket in asked.values())
    check(hidden, "All are asked to accept a match, and nobody sees against whom.")

    print("2. eve declines.")
    duo = PARTIES[1]
    declined = frontend.call(f"tickets/{tickets.pop(duo)}/decline", {"player": "eve"})
    check(declined["state"] == "CANCELLED", "dee leaves the queue with her.")
    refusal = ""
    try:
        frontend.queue(duo)
    except Refused as error:
        refusal = str(error)
    check("cooldown" in refusal, f"They press Play again, and are refused: {refusal}")
    others = frontend.await_all(tickets, "SEARCHING")
    kept = all(others[party]["create_time"] == asked[party]["create_time"] for party in others)
    check(kept, "The other eight search again, with their waiting time.")

    while left := frontend.call("players/eve").get("cooldown_seconds"):
        time.sleep(left)
    print("3. The cooldown is over. dee and eve queue again, and all ten accept.")
    return tickets | {duo: frontend.queue(duo)}


def walk(frontend: Frontend, fleet: Fleet) -> None:
    assigned = frontend.accept_all(decline_once(frontend))
    match = frontend.call(f"matches/{assigned[PARTIES[0]]['match']['id']}")
    check(len(seats(match)) == 10, f"The teams are {roster(match)}.")
    failed_over = fleet.asked[match["id"]] == ["eu", "us"] and match["region"] == "us"
    check(failed_over, f"eu is full, so they play in us, on {match['assignment']['connection']}.")
    tokens = fleet.hosted[match["id"]]["assignment"]["private"]
    own = all(
        ticket["assignment"]["private"] == {name: tokens[name] for name in party}
        for party, ticket in assigned.items()
    )
    check(own, "The game server knows every join token, and each party only its own.")

    print("4. The game server reports that the first team won.")
    result = frontend.call(f"matches/{match['id']}/result", {"ranks": [1, 2]})
    changes = {change["player"]: change for change in result["changes"]}
    for team, sign in zip(match["teams"], (1, -1), strict=True):
        moves = [changes[seat["id"]] for seat in team["players"]]
        told = ", ".join(f"{move['player']} {move['after']:.0f}" for move in moves)
        moved = all(sign * (move["after"] - move["before"]) > 0 for move in moves)
        check(moved, f"{'Up' if sign > 0 else 'Down'} from {moves[0]['before']:.0f}: {told}.")
    frontend.call(f"matches/{match['id']}/result", {"ranks": [1, 2]})
    stored = {name: frontend.call(f"ratings/ranked/{name}")["rating"] for name in changes}
    once = all(stored[name] == change["after"] for name, change in changes.items())
    check(once, "It reports twice, and the result counts once.")

    print("5. Everyone queues again, and accepts.")
    assigned = frontend.accept_all({party: frontend.queue(party) for party in PARTIES})
    match = frontend.call(f"matches/{assigned[PARTIES[0]]['match']['id']}")
    used = {seat["id"]: seat["attributes"]["rating"] for seat in seats(match)}
    check(used == stored, f"The next match is made from the new ratings: {roster(match)}.")


@contextlib.contextmanager
def serve(program: str, fleet: Fleet) -> Iterator[str]:
    """Runs `matchwright serve` on free ports, and gives its frontend's URL."""
    settings = [f"allocators.fleet.url={fleet.url}", "log.format=json"]
    for service in ("frontend", "query", "backend"):
        settings += [f"{service}.grpc_port=0", f"{service}.http_port=0"]
    config = Path(__file__).resolve().with_name("matchwright.toml")
    command = [os.path.abspath(shutil.which(program) or program), "serve", "--config", str(config)]
    command += [word for setting in settings for word in ("--set", setting)]
    with tempfile.TemporaryDirectory() as folder:
        try:
            # Its data folder is made where it runs, and each walk starts with new players.
            server = subprocess.Popen(
                command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
            )
        except OSError as error:
            sys.exit(f"Cannot run {program}: {error.strerror}. Name it with --matchwright.")
        try:
            assert server.stderr
            log = b""
            for line in server.stderr:
                log += line
                if b'"listening"' in line and b'"frontend"' in line:
                    threading.Thread(target=server.stderr.read, daemon=True).start()
                    yield f"http://{json.loads(line)['http']}"
                    return
            sys.exit(f"{program} did not start:\n{log.decode()}")
        finally:
            server.terminate()
            server.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matchwright", default="matchwright", help="the program to run")
    parser.add_argument("--frontend", metavar="URL", help="use a deployment that is running")
    parser.add_argument("--fleet-port", type=int, help="8700 with --frontend, else a free one")
    args = parser.parse_args()

    default_port = 8700 if args.frontend else 0
    fleet = Fleet(default_port if args.fleet_port is None else args.fleet_port)
    threading.Thread(target=fleet.serve_forever, daemon=True).start()
    print(f"A pretend fleet listens at {fleet.url}", flush=True)
    running = contextlib.nullcontext(args.frontend)
    try:
        with running if args.frontend else serve(args.matchwright, fleet) as url:
            walk(Frontend(url), fleet)
    except (Refused, urllib.error.URLError) as error:
        sys.exit(f"A call to the frontend failed: {error}")


if __name__ == "__main__":
    main()
