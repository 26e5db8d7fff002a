"""The starter function, with modes that use the whole helper or go wrong."""

import json
import random
import time
from dataclasses import dataclass, field
from typing import Any

from matchwright.function import Backfill, Extension, Input, Notice, Output, Proposal
from starter import Rivals


@dataclass
class Probe(Rivals):
    mode: str = "starter"
    sizes: list[int] = field(default_factory=list)

    def run(self, input: Input, output: Output) -> None:
        if self.mode == "starter":
            super().run(input, output)
        else:
            getattr(self, self.mode)(input, output)

    def echo(self, input: Input, output: Output) -> None:
        players = input.players
        seen: dict[str, Any] = {
            "sizes": self.sizes,
            "tickets": [input.tickets.ids(), input.tickets.waits(), input.tickets.tags()],
            "parties": [list(party) for party in input.parties()],
            "players": [players.ids(), players.numbers("rating"), players.texts("clan")],
            "lists": [players.text_lists("roles"), players.number_maps("ranks"), input.pings()],
            "opponents": input.recent_opponents(),
            "round": [input.name(), input.unavailable_regions(), input.backfills.ids()],
        }
        print(json.dumps(seen))

    def everything(self, input: Input, output: Output) -> None:
        proposal = Proposal([[0], []], 7, ["eu", "us"], bots=[1], notes=["é"], explain={"gap": 1})
        proposal.properties = {"map": "harbour"}
        proposal.player_properties = {1: {"role": "tank"}}
        proposal.extensions = {"game": Extension("example.com/Game", b"\x01")}
        proposal.backfill = Backfill(numbers={"open": 1}, texts={"mode": "ctf"}, tags=["late"])
        output.proposals.append(proposal)
        output.given_up[1] = "too late"
        output.notices["slow"] = Notice("too few", {"wait": 3})
        output.memory = input.memory() + b"\xff"

    def seated(self, input: Input, output: Output) -> None:
        seated = input.seated
        who = [list(seated.of_backfills()[0]), seated.ids(), seated.teams(), seated.arriving()]
        values = [seated.numbers("rating"), seated.texts("clan"), seated.text_lists("roles")]
        print(json.dumps([who, values, seated.number_maps("ranks"), seated.pings()]))
        output.proposals.append(Proposal([[0], []], empty_places={1: 3}))

    def dice(self, input: Input, output: Output) -> None:
        print(random.random(), *{"ann", "bob", "cy", "dee"}, end="")

    def divide(self, input: Input, output: Output) -> None:
        print(1 / len(self.sizes))

    def late_import(self, input: Input, output: Output) -> None:
        __import__("fractions")

    def clock(self, input: Input, output: Output) -> None:
        time.time()

    def negative_row(self, input: Input, output: Output) -> None:
        output.proposals.append(Proposal([[-1]]))


FUNCTION = Probe
