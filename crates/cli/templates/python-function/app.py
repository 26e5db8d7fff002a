"""Pairs tickets whose ratings are close, and asks less of them the longer they wait."""

import math
from dataclasses import dataclass

from matchwright.function import Input, Output, Proposal, Waiting
from matchwright.parameters import parameter

# How many of the next higher ratings a ticket is tried against.
NEIGHBOURS = 2


@dataclass
class Rivals:
    """The fields are the parameters, which a queue can change without a new build."""

    window: float = parameter(100.0, "The rating gap that a new ticket accepts.", minimum=0)
    widening: float = parameter(10.0, "How much the window grows each second.", minimum=0)

    def run(self, input: Input, output: Output) -> None:
        # Tickets and players are row numbers. Fetch each column once, outside the loops.
        given = input.players.numbers("rating")
        leaders = [given[party[0]] for party in input.parties()]
        ratings = [it if it is not None and math.isfinite(it) else 1500.0 for it in leaders]
        windows = [self.window + self.widening * wait for wait in input.tickets.waits()]

        # For each ticket, its nearest opponent: the gap, and the narrower of their windows.
        nearest = [(math.inf, 0.0)] * len(ratings)
        for pool in input.pools():
            tickets = sorted(pool.tickets, key=ratings.__getitem__)
            for place, a in enumerate(tickets, 1):
                for b in tickets[place : place + NEIGHBOURS]:
                    gap, allowed = ratings[b] - ratings[a], min(windows[a], windows[b])
                    if gap <= allowed:
                        # Proposals may share tickets. The evaluator keeps the higher score.
                        proposal = Proposal([[a], [b]], score=-gap, explain={"rating_gap": gap})
                        output.proposals.append(proposal)
                    for ticket in a, b:
                        if gap < nearest[ticket][0]:
                            nearest[ticket] = gap, allowed

        # This is what `matchwright explain` says of a ticket that still waits.
        for ticket in input.asked_about():
            gap, allowed = nearest[ticket]
            report = Waiting("nobody to play against", {"rating": windows[ticket]})
            if gap <= allowed:
                report.obstacle = "its opponents have better matches"
            elif gap < math.inf:
                report.obstacle = f"the nearest opponent is {gap:.0f} points away"
                if self.widening > 0:
                    report.clears_in_seconds = (gap - allowed) / self.widening
            output.waiting[ticket] = report


FUNCTION = Rivals
