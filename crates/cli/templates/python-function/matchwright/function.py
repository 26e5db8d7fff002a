"""What a match function is given, and what it decides. Tickets and players are row numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass
class Extension:
    """A `google.protobuf.Any`: a message of the game's own, still encoded."""

    type_url: str
    value: bytes


@dataclass
class Pool:
    """The rows that pass one set of filters, oldest first. Pools may overlap."""

    name: str
    tickets: list[int]
    backfills: list[int]


class Table(Protocol):
    """Each call copies a whole column from the host, so make it once, outside your loops."""

    def ids(self) -> list[str]: ...
    def waits(self) -> list[float]:
        """In seconds."""

    def numbers(self, name: str) -> list[float | None]:
        """NaN is a legal value."""

    def texts(self, name: str) -> list[str | None]: ...
    def text_lists(self, name: str) -> list[list[str]]: ...
    def number_maps(self, name: str) -> list[dict[str, float]]: ...
    def tags(self) -> list[list[str]]: ...
    def extension(self, row: int, name: str) -> Extension | None: ...


class Seated(Protocol):
    """Who plays in the backfills' matches now. An attribute is the player's, or their ticket's."""

    def of_backfills(self) -> list[range]:
        """For each backfill, its rows here, team after team."""

    def teams(self) -> list[int]: ...
    def arriving(self) -> list[bool]:
        """True for a joiner who has claimed a seat, and may yet fail to take it."""

    def ids(self) -> list[str]: ...
    def numbers(self, name: str) -> list[float | None]: ...
    def texts(self, name: str) -> list[str | None]: ...
    def text_lists(self, name: str) -> list[list[str]]: ...
    def number_maps(self, name: str) -> list[dict[str, float]]: ...
    def pings(self) -> list[dict[str, float]]: ...


class Input(Protocol):
    """One run's input. The module `random` is seeded from it."""

    tickets: Table
    """Waiting parties, oldest first."""
    players: Table
    """Their players, party by party."""
    backfills: Table
    """Free places on running game servers, oldest first."""
    seated: Seated
    """The players who are on those servers already."""

    def pools(self) -> list[Pool]: ...
    def parties(self) -> list[range]:
        """For each ticket, its rows in `players`, leader first."""

    def pings(self) -> list[dict[str, float]]:
        """For each player, round-trip milliseconds by region."""

    def recent_opponents(self) -> list[list[int]]:
        """For each player, the players of this run whom they lately played, latest first."""

    def unavailable_regions(self) -> list[str]: ...
    def asked_about(self) -> list[int]:
        """The tickets for which someone wants a `Waiting`."""

    def name(self) -> str:
        """Of the queue, or of the Open Match profile."""

    def now(self) -> int:
        """Microseconds since 1970."""

    def memory(self) -> bytes:
        """What this queue's last run of this module left. Empty at first, or if it was lost."""


@dataclass
class Backfill:
    """The backfill that a proposal opens or fills, with what to add to it."""

    row: int | None = None
    """None opens a new one."""
    numbers: Mapping[str, float] = field(default_factory=dict)
    texts: Mapping[str, str] = field(default_factory=dict)
    tags: Sequence[str] = ()
    clear: bool = False
    """Whether to drop what it had."""


@dataclass
class Proposal:
    """Proposals may share tickets. The evaluator then chooses."""

    teams: Sequence[Sequence[int]]
    score: float | None = None
    """Higher wins."""
    regions: Sequence[str] = ()
    """Those that every player accepts, best first."""
    bots: Sequence[int] = ()
    """The team of each bot."""
    properties: Mapping[str, Any] = field(default_factory=dict)
    """For the game server and the players, such as a map. Any value that fits JSON."""
    player_properties: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)
    """Such as a role, by the player's row."""
    explain: Mapping[str, float] = field(default_factory=dict)
    notes: Sequence[str] = ()
    extensions: Mapping[str, Extension] = field(default_factory=dict)
    backfill: Backfill | None = None
    empty_places: Mapping[int, int] = field(default_factory=dict)
    """By team, how many players it starts short of. A queue's `auto_backfill` offers them."""


@dataclass
class Waiting:
    """What keeps a ticket from a match."""

    obstacle: str
    windows: Mapping[str, float] = field(default_factory=dict)
    clears_in_seconds: float | None = None


@dataclass
class Notice:
    """Something about the whole queue, which its status shows until the next round."""

    text: str
    numbers: Mapping[str, float] = field(default_factory=dict)


@dataclass
class Output:
    proposals: list[Proposal] = field(default_factory=list)
    waiting: dict[int, Waiting] = field(default_factory=dict)
    given_up: dict[int, str] = field(default_factory=dict)
    """Tickets to end, each with a reason that its players see. Do not also propose them."""
    notices: dict[str, Notice] = field(default_factory=dict)
    """Up to 8, by code. Codes and the names of numbers are made of a-z, 0-9 and _."""
    memory: bytes | None = None
    """Up to 256 KiB for the next run. With None, it gets what this one got."""


class MatchFunction(Protocol):
    """A dataclass whose fields are the parameters. `print` writes to the run's log."""

    def run(self, input: Input, output: Output) -> None: ...
