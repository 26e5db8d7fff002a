"""What an evaluator is given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass
class Candidate:
    """One proposal."""

    tickets: Sequence[str]
    """Their ids."""
    score: float | None = None
    """It may be NaN."""
    waits: Sequence[float] = ()
    """How many seconds each ticket has waited."""
    backfill: str | None = None
    """The id of the backfill that it fills."""
    profile: str | None = None
    """The name of its queue or Open Match profile."""
    function: str | None = None
    remote: bool = False
    """Whether a remote function made it."""


class Evaluator(Protocol):
    """A dataclass whose fields are the parameters. `print` writes to the run's log."""

    def run(self, candidates: Sequence[Candidate]) -> Iterable[int]:
        """The places of the proposals to accept, each once, best first."""


def without_overlap(candidates: Sequence[Candidate], order: Iterable[int]) -> list[int]:
    """Keeps each proposal that shares no ticket or backfill with one that is already kept."""
    kept = []
    tickets: set[str] = set()
    backfills: set[str] = set()
    for place in order:
        candidate = candidates[place]
        if tickets.isdisjoint(candidate.tickets) and candidate.backfill not in backfills:
            kept.append(place)
            tickets.update(candidate.tickets)
            if candidate.backfill is not None:
                backfills.add(candidate.backfill)
    return kept
