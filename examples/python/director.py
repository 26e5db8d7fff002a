"""A director: fetches matches, and sends each to a game server."""

import argparse
import itertools
import sys
import time
from collections.abc import Iterator

import grpc

from api import backend_pb2, messages_pb2
from api.backend_pb2_grpc import BackendServiceStub

PROFILE = messages_pb2.MatchProfile(
    name="duels",
    pools=[
        messages_pb2.Pool(
            name=mode,
            string_equals_filters=[messages_pb2.StringEqualsFilter(string_arg="mode", value=mode)],
        )
        for mode in ("casual", "ranked")
    ],
)


def direct(
    backend: BackendServiceStub, function: backend_pb2.FunctionConfig, servers: Iterator[str]
) -> None:
    request = backend_pb2.FetchMatchesRequest(config=function, profile=PROFILE)
    # Each match is assigned as it comes, because it stands even if the call fails later.
    for reply in backend.FetchMatches(request, timeout=120):
        tickets, server = reply.match.tickets, next(servers)
        group = backend_pb2.AssignmentGroup(
            ticket_ids=[ticket.id for ticket in tickets],
            assignment=messages_pb2.Assignment(connection=server),
        )
        backend.AssignTickets(backend_pb2.AssignTicketsRequest(assignments=[group]))
        players = " and ".join(ticket.search_fields.string_args["player"] for ticket in tickets)
        print(f"{players} go to {server}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="127.0.0.1:50505")
    parser.add_argument("--function-host", default="127.0.0.1", help="or wasm://NAME")
    parser.add_argument("--function-port", type=int, default=50502)
    parser.add_argument("--once", action="store_true", help="fetch once and exit")
    args = parser.parse_args()

    function = backend_pb2.FunctionConfig(host=args.function_host, port=args.function_port)
    # A real director would ask its fleet manager.
    servers = (f"game-{number}.example:7777" for number in itertools.count(1))
    with grpc.insecure_channel(args.backend) as channel:
        backend = BackendServiceStub(channel)
        if args.once:
            direct(backend, function, servers)
            return
        while True:
            try:
                direct(backend, function, servers)
            except grpc.RpcError as error:
                print(f"{error.code().name}: {error.details()}", file=sys.stderr)
                time.sleep(1)


if __name__ == "__main__":
    main()
