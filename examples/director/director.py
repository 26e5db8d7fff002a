"""A studio's own director, for every queue whose `director` is "custom"."""

import argparse
import asyncio
import contextlib
import secrets
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any

import grpc
from google.protobuf.duration_pb2 import Duration

from fleet import Fleet
from matchwright.v1 import backend_pb2 as api
from matchwright.v1.backend_pb2_grpc import BackendStub
from matchwright.v1.messages_pb2 import Assignment, Match

if TYPE_CHECKING:
    from matchwright.v1.backend_pb2_grpc import BackendAsyncStub

# If this director dies, its players search again after so long.
LEASE = Duration(seconds=2)
HOLD_OFF = Duration(seconds=30)
CALL_SECONDS = 5


def say(text: str) -> None:
    print(text, flush=True)


class Director:
    def __init__(self, backend: "BackendAsyncStub", fleet: Fleet) -> None:
        self.backend = backend
        self.fleet = fleet
        self.wanted: set[str] = set()
        self.tasks: set[asyncio.Task[None]] = set()

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        async def run() -> None:
            try:
                await work
            except grpc.aio.AioRpcError as error:
                # No harm is done: a lease that is not renewed lapses, and its players search again.
                say(f"{error.code().name}: {error.details()}")

        task = asyncio.create_task(run())
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        return task

    async def run(self) -> None:
        """Keeps a poll loop on each queue, as queues come and go and loops fail."""
        loops: dict[str, asyncio.Task[None]] = {}
        while True:
            await self.spawn(self.list_queues())
            loops = {queue: loop for queue, loop in loops.items() if not loop.done()}
            for queue in self.wanted - loops.keys():
                loops[queue] = self.spawn(self.poll(queue))
            await asyncio.sleep(1)

    async def list_queues(self) -> None:
        listed = await self.backend.ListQueues(api.ListQueuesRequest(), timeout=CALL_SECONDS)
        ours = (queue for queue in listed.queues if queue.director == api.Queue.CUSTOM)
        self.wanted = {queue.name for queue in ours if not queue.paused}

    async def poll(self, queue: str) -> None:
        request = api.PollRequest(queues=[queue], lease_duration=LEASE)
        while queue in self.wanted:
            pause = 1.0
            async for event in self.backend.Poll(request, timeout=300):
                if event.HasField("claimed"):
                    self.spawn(self.place(event.claimed))
                elif event.HasField("report"):
                    pause = event.report.next_due.ToMicroseconds() / 1e6
                    if event.report.error:
                        say(f"{queue} failed: {event.report.error}")
            await asyncio.sleep(pause)

    async def place(self, claimed: api.ClaimedMatch) -> None:
        match, lease = claimed.match, claimed.lease
        players = [seat.id for team in match.teams for seat in team.players if not seat.bot]
        who = " and ".join(sorted(players))
        if claimed.needs_confirming and not await self.confirm(lease):
            say(f"{who} did not all accept")
            return

        tokens = {player: secrets.token_hex(16) for player in players}
        # Those who join a running match are given its server by the backend.
        found = ("", "") if claimed.joins else await self.find_server(match, lease, tokens)
        if found is None:
            reason = f"no server is free in {list(match.regions)}"
            release = api.ReleaseRequest(releases=[api.MatchRelease(lease=lease, reason=reason)])
            await self.backend.Release(release, timeout=CALL_SECONDS)
            say(f"{who} search again: {reason}")
            return

        server, region = found
        assignment = Assignment(connection=server)
        for player, token in tokens.items():
            assignment.private[player].update({"join_token": token})
        one = api.MatchAssignment(lease=lease, assignment=assignment, region=region)
        request = api.AssignRequest(assignments=[one])
        reply = await self.backend.Assign(request, timeout=CALL_SECONDS, wait_for_ready=True)
        if reply.results[0].state == api.LeaseStatus.ASSIGNED:
            say(f"{who} sent to {server or 'a running match'}")
        elif server:
            await self.fleet.free(server)

    async def confirm(self, lease: api.Lease) -> bool:
        """Confirm renews the lease too. A busy director would send all its leases in one call."""
        request = api.ConfirmRequest(leases=[lease], lease_duration=LEASE)
        while True:
            reply = await self.backend.Confirm(request, timeout=CALL_SECONDS)
            if reply.results[0].state != api.LeaseStatus.CONFIRMING:
                return reply.results[0].state == api.LeaseStatus.HELD
            await asyncio.sleep(0.2)

    async def find_server(
        self, match: Match, lease: api.Lease, tokens: dict[str, str]
    ) -> tuple[str, str] | None:
        """Gives a server and its region."""
        renewing = asyncio.create_task(self.keep_renewing(lease))
        try:
            for region in list(match.regions) or [""]:
                if server := await self.fleet.allocate(match, region, tokens):
                    return server, region
                if region:
                    await self.take_out(match.queue, region)
            return None
        finally:
            renewing.cancel()

    async def keep_renewing(self, lease: api.Lease) -> None:
        request = api.RenewRequest(leases=[lease], lease_duration=LEASE)
        while True:
            with contextlib.suppress(grpc.aio.AioRpcError):
                await self.backend.Renew(request, timeout=CALL_SECONDS)
            await asyncio.sleep(0.25)

    async def take_out(self, queue: str, region: str) -> None:
        """Match functions avoid the region until the time is up."""
        report = api.RegionReport(queue=queue, region=region, unavailable_for=HOLD_OFF)
        request = api.ReportRegionsRequest(reports=[report])
        await self.backend.ReportRegions(request, timeout=CALL_SECONDS)
        say(f"{region} is full")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="127.0.0.1:50505")
    parser.add_argument("--full", action="append", default=[], metavar="REGION")
    parser.add_argument("--start-seconds", type=float, default=0.5, help="of a game server")
    args = parser.parse_args()
    async with grpc.aio.insecure_channel(args.backend) as channel:
        await Director(BackendStub(channel), Fleet(args.full, args.start_seconds)).run()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(main())
