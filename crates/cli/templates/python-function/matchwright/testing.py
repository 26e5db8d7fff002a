"""Runs a match function natively, for tests. The sandbox's limits and checks do not apply."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise, starmap
from typing import Any

from .function import Extension, MatchFunction, Output, Pool, Seated, Table


@dataclass
class Row:
    """A ticket, a player or a backfill. A ticket with no `players` is its own one player."""

    id: str
    attributes: dict[str, Any] = field(default_factory=dict)
    waited: float = 0.0
    players: Sequence["Row"] = ()
    pings: dict[str, float] = field(default_factory=dict)
    recent_opponents: Sequence[str] = ()
    tags: Sequence[str] = ()
    extensions: dict[str, Extension] = field(default_factory=dict)
    seated: Sequence[Sequence["Row"]] = ()
    """Of a backfill: each team's players."""
    arriving: bool = False
    """Of a seated player."""


@dataclass
class _Table:
    rows: Sequence[Row]

    def _column(self, name: str, kinds: tuple[type, ...]) -> list[Any]:
        values = (row.attributes.get(name) for row in self.rows)
        return [value if isinstance(value, kinds) else None for value in values]

    def ids(self) -> list[str]:
        return [row.id for row in self.rows]

    def waits(self) -> list[float]:
        return [row.waited for row in self.rows]

    def numbers(self, name: str) -> list[float | None]:
        return [None if it is None else float(it) for it in self._column(name, (int, float))]

    def texts(self, name: str) -> list[str | None]:
        return self._column(name, (str,))

    def text_lists(self, name: str) -> list[list[str]]:
        return [it or [] for it in self._column(name, (list,))]

    def number_maps(self, name: str) -> list[dict[str, float]]:
        return [it or {} for it in self._column(name, (dict,))]

    def tags(self) -> list[list[str]]:
        return [list(row.tags) for row in self.rows]

    def extension(self, row: int, name: str) -> Extension | None:
        return self.rows[row].extensions.get(name)


class _Seated(_Table):
    def __init__(self, backfills: Sequence[Row]) -> None:
        super().__init__([player for it in backfills for team in it.seated for player in team])
        self._matches = [backfill.seated for backfill in backfills]

    def of_backfills(self) -> list[range]:
        return _ranges([sum(map(len, teams)) for teams in self._matches])

    def teams(self) -> list[int]:
        return [number for it in self._matches for number, team in enumerate(it) for _ in team]

    def arriving(self) -> list[bool]:
        return [player.arriving for player in self.rows]

    def pings(self) -> list[dict[str, float]]:
        return [dict(sorted(player.pings.items())) for player in self.rows]


def _ranges(sizes: Sequence[int]) -> list[range]:
    return list(starmap(range, pairwise(accumulate(sizes, initial=0))))


class Round:
    """One pool of these tickets, all of them asked about. Give the oldest first.

    `memory` is what an earlier run left, and `at` is this run's time in seconds.
    """

    def __init__(
        self,
        tickets: Sequence[Row],
        backfills: Sequence[Row] = (),
        unavailable_regions: Sequence[str] = (),
        memory: bytes | None = None,
        at: float = 0.0,
    ) -> None:
        self._sizes = [len(ticket.players) or 1 for ticket in tickets]
        self._players = [
            replace(player, waited=ticket.waited, tags=ticket.tags, extensions=ticket.extensions)
            for ticket in tickets
            for player in ticket.players or [ticket]
        ]
        self._unavailable = list(unavailable_regions)
        self._memory, self._at = memory or b"", at
        self.tickets: Table = _Table(tickets)
        self.players: Table = _Table(self._players)
        self.backfills: Table = _Table(backfills)
        self.seated: Seated = _Seated(backfills)

    def run(self, function: MatchFunction) -> Output:
        output = Output()
        function.run(self, output)
        return output

    def teams(self, function: MatchFunction) -> list[list[list[str]]]:
        """The ticket ids of each team of each proposal."""
        ids, proposals = self.tickets.ids(), self.run(function).proposals
        return [[[ids[row] for row in team] for team in one.teams] for one in proposals]

    def pools(self) -> list[Pool]:
        return [Pool("all", self.asked_about(), list(range(len(self.backfills.ids()))))]

    def parties(self) -> list[range]:
        return _ranges(self._sizes)

    def pings(self) -> list[dict[str, float]]:
        return [dict(sorted(player.pings.items())) for player in self._players]

    def recent_opponents(self) -> list[list[int]]:
        rows = {player.id: row for row, player in enumerate(self._players)}
        return [[rows[id] for id in it.recent_opponents if id in rows] for it in self._players]

    def unavailable_regions(self) -> list[str]:
        return self._unavailable

    def asked_about(self) -> list[int]:
        return list(range(len(self._sizes)))

    def name(self) -> str:
        return "test"

    def now(self) -> int:
        return 1_700_000_000_000_000 + round(self._at * 1e6)

    def memory(self) -> bytes:
        return self._memory
