"""Where proposals share a ticket, keeps the one with the best score after a bonus for waiting."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from matchwright.evaluator import Candidate, without_overlap
from matchwright.parameters import parameter


@dataclass
class Patience:
    """The fields are the parameters, which a queue can change without a new build."""

    bonus: float = parameter(5.0, "What each second of the longest wait is worth.", minimum=0)

    def run(self, candidates: Sequence[Candidate]) -> list[int]:
        worth = [self.worth(candidate) for candidate in candidates]
        order = sorted(range(len(candidates)), key=worth.__getitem__, reverse=True)
        return without_overlap(candidates, order)

    def worth(self, candidate: Candidate) -> float:
        score = candidate.score or 0.0
        longest_wait = max(candidate.waits, default=0.0)
        return (score if math.isfinite(score) else 0.0) + self.bonus * longest_wait


EVALUATOR = Patience
