"""Where the component starts: runs `app.FUNCTION` over the generated bindings."""

import json
from collections.abc import Iterable
from itertools import accumulate, pairwise, starmap
from typing import Any

from wit_world.imports import round as wire
from wit_world.imports import types

import app

from . import sandbox
from .function import Extension, MatchFunction, Output, Pool, Proposal, Seated, Table


class Matching(sandbox.Exports[MatchFunction]):
    module = app.FUNCTION

    def run(self, source: wire.Input, sink: wire.Output) -> None:
        def work(function: MatchFunction) -> None:
            output = Output()
            function.run(_Input(source), output)
            _send(output, sink)

        self.call(source.parameters(), source.seed(), work)


def _text_lists(column: types.TextListColumn) -> list[list[str]]:
    words = sandbox.strings(column.dictionary)
    return sandbox.split([words[code] for code in column.codes], column.offsets)


def _number_maps(column: types.NumberMapColumn) -> list[dict[str, float]]:
    values = sandbox.split(column.values, column.keys.offsets)
    rows = zip(_text_lists(column.keys), values, strict=True)
    return [dict(zip(*row, strict=True)) for row in rows]


class _Table:
    def __init__(self, source: wire.Input, table: wire.Table) -> None:
        self.source, self.table = source, table

    def ids(self) -> list[str]:
        return sandbox.strings(self.source.ids(self.table))

    def waits(self) -> list[float]:
        return sandbox.waits(self.source.now(), self.source.create_times(self.table))

    def numbers(self, name: str) -> list[float | None]:
        return sandbox.numbers(self.source.numbers(self.table, name))

    def texts(self, name: str) -> list[str | None]:
        return sandbox.texts(self.source.texts(self.table, name))

    def text_lists(self, name: str) -> list[list[str]]:
        return _text_lists(self.source.text_lists(self.table, name))

    def number_maps(self, name: str) -> list[dict[str, float]]:
        return _number_maps(self.source.number_maps(self.table, name))

    def tags(self) -> list[list[str]]:
        return _text_lists(self.source.tags(self.table))

    def extension(self, row: int, name: str) -> Extension | None:
        found = self.source.extension(self.table, row, name)
        return Extension(found.type_url, found.value) if found else None


class _Seated:
    def __init__(self, source: wire.Input) -> None:
        self.source = source

    def of_backfills(self) -> list[range]:
        return list(starmap(range, pairwise(self.source.seating().offsets)))

    def teams(self) -> list[int]:
        return list(self.source.seating().teams)

    def arriving(self) -> list[bool]:
        return [bool(flag) for flag in self.source.seating().arriving]

    def ids(self) -> list[str]:
        return sandbox.strings(self.source.seated_ids())

    def numbers(self, name: str) -> list[float | None]:
        return sandbox.numbers(self.source.seated_numbers(name))

    def texts(self, name: str) -> list[str | None]:
        return sandbox.texts(self.source.seated_texts(name))

    def text_lists(self, name: str) -> list[list[str]]:
        return _text_lists(self.source.seated_text_lists(name))

    def number_maps(self, name: str) -> list[dict[str, float]]:
        return _number_maps(self.source.seated_number_maps(name))

    def pings(self) -> list[dict[str, float]]:
        return _number_maps(self.source.seated_pings())


class _Input:
    def __init__(self, source: wire.Input) -> None:
        self.source = source
        self.tickets: Table = _Table(source, wire.Table.TICKETS)
        self.players: Table = _Table(source, wire.Table.PLAYERS)
        self.backfills: Table = _Table(source, wire.Table.BACKFILLS)
        self.seated: Seated = _Seated(source)
        self.name, self.now = source.name, source.now
        self.memory = source.memory
        self.asked_about = source.asked_about
        self.unavailable_regions = source.unavailable_regions

    def pools(self) -> list[Pool]:
        return [Pool(pool.name, pool.tickets, pool.backfills) for pool in self.source.pools()]

    def parties(self) -> list[range]:
        return list(starmap(range, pairwise(self.source.party_offsets())))

    def pings(self) -> list[dict[str, float]]:
        return _number_maps(self.source.pings())

    def recent_opponents(self) -> list[list[int]]:
        lists = self.source.recent_opponents()
        return sandbox.split(lists.rows, lists.offsets)


def _strings(texts: Iterable[object]) -> types.Strings:
    encoded = [str(text).encode() for text in texts]
    return types.Strings(b"".join(encoded), list(accumulate(map(len, encoded), initial=0)))


def _json(value: Any) -> types.Strings:
    return _strings([json.dumps(value, allow_nan=False)])


def _pairs(named: Iterable[tuple[str, float]]) -> list[tuple[str, float]]:
    return [(str(name), float(number)) for name, number in named]


def _send(output: Output, sink: wire.Output) -> None:
    """The bindings crash on a value of the wrong type, so each is converted first."""
    proposals = output.proposals
    teams = [team for proposal in proposals for team in proposal.teams]
    tickets = sandbox.rows(ticket for team in teams for ticket in team)
    sink.propose([len(one.teams) for one in proposals], [len(team) for team in teams], tickets)

    # Nearly every proposal has a score and an explanation, so those go as whole columns.
    scores: dict[int, float] = {}
    explained: dict[str, dict[int, float]] = {}
    for place, proposal in enumerate(proposals):
        if proposal.score is not None:
            scores[place] = float(proposal.score)
        for name, number in proposal.explain.items():
            explained.setdefault(name, {})[place] = float(number)
        _attach(proposal, place, sink)
    sink.set_scores(list(scores), list(scores.values()))
    for name, column in explained.items():
        sink.explain(str(name), list(column), list(column.values()))

    sink.give_up(sandbox.rows(output.given_up), _strings(output.given_up.values()))
    reports = []
    for ticket, it in zip(sandbox.rows(output.waiting), output.waiting.values(), strict=True):
        clears = None if it.clears_in_seconds is None else float(it.clears_in_seconds)
        windows = _pairs(it.windows.items())
        reports.append(wire.WaitingReport(ticket, windows, str(it.obstacle), clears))
    sink.report_waiting(reports)

    for code, notice in output.notices.items():
        sink.add_notices([wire.Notice(str(code), str(notice.text), _pairs(notice.numbers.items()))])
    if output.memory is not None:
        # Through a view, which refuses a text or a number.
        sink.remember(bytes(memoryview(output.memory)))


def _attach(proposal: Proposal, place: int, sink: wire.Output) -> None:
    if isinstance(proposal.regions, str) or isinstance(proposal.notes, str):
        raise TypeError("a proposal's regions and notes are lists of texts")
    if proposal.regions:
        sink.add_regions([place] * len(proposal.regions), _strings(proposal.regions))
    if proposal.notes:
        sink.add_notes([place] * len(proposal.notes), _strings(proposal.notes))
    if proposal.bots:
        sink.add_bots([place] * len(proposal.bots), sandbox.rows(proposal.bots))
    if places := proposal.empty_places:
        teams, counts = sandbox.rows(places), sandbox.rows(places.values())
        sink.add_empty_places([place] * len(places), teams, counts)
    for name, value in proposal.properties.items():
        sink.set_property(str(name), [place], _json(value))
    for player, properties in proposal.player_properties.items():
        for name, value in properties.items():
            sink.set_player_property(str(name), [place], sandbox.rows([player]), _json(value))
    for name, it in proposal.extensions.items():
        encoded = types.Extension(str(it.type_url), bytes(it.value))
        sink.set_extensions([wire.ProposalExtension(place, None, str(name), encoded)])
    if backfill := proposal.backfill:
        edit = wire.ProposalBackfill(
            proposal=place,
            row=None if backfill.row is None else sandbox.rows([backfill.row])[0],
            clear=bool(backfill.clear),
            numbers=_pairs(backfill.numbers.items()),
            texts=[(str(name), str(text)) for name, text in backfill.texts.items()],
            tags=[str(tag) for tag in backfill.tags],
            extensions=[],
        )
        sink.set_backfills([edit])
