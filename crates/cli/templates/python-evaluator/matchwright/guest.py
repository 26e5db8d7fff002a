"""Where the component starts: runs `app.EVALUATOR` over the generated bindings."""

from wit_world.imports import evaluation as wire

import app

from . import sandbox
from .evaluator import Candidate, Evaluator


class Evaluating(sandbox.Exports[Evaluator]):
    module = app.EVALUATOR

    def run(self, source: wire.Candidates) -> list[int]:
        def work(evaluator: Evaluator) -> list[int]:
            return sandbox.rows(evaluator.run(_candidates(source)))

        return self.call(source.parameters(), source.seed(), work)


def _candidates(source: wire.Candidates) -> list[Candidate]:
    ids, tickets = sandbox.strings(source.ticket_ids()), source.tickets()
    waits = sandbox.waits(source.now(), source.ticket_create_times())
    rows = zip(
        sandbox.split([ids[key] for key in tickets.rows], tickets.offsets),
        sandbox.numbers(source.scores()),
        sandbox.split([waits[key] for key in tickets.rows], tickets.offsets),
        sandbox.texts(source.backfills()),
        sandbox.texts(source.profiles()),
        sandbox.texts(source.functions()),
        map(bool, source.remote()),
        strict=True,
    )
    return [Candidate(*row) for row in rows]
