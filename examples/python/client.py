"""A game client: queues players, and waits until each is sent to a server."""

import argparse

import grpc

from api import frontend_pb2, messages_pb2
from api.frontend_pb2_grpc import FrontendServiceStub


def queue(frontend: FrontendServiceStub, player: str, mode: str) -> str:
    fields = messages_pb2.SearchFields(string_args={"player": player, "mode": mode})
    request = frontend_pb2.CreateTicketRequest(ticket=messages_pb2.Ticket(search_fields=fields))
    return frontend.CreateTicket(request).id


def wait_for_server(frontend: FrontendServiceStub, ticket_id: str) -> str:
    watch = frontend.WatchAssignments(frontend_pb2.WatchAssignmentsRequest(ticket_id=ticket_id))
    try:
        return next(watch).assignment.connection
    finally:
        # A watch stays open for later assignments until its caller ends it.
        watch.cancel()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frontend", default="127.0.0.1:50504")
    parser.add_argument("--mode", choices=["casual", "ranked"], default="casual")
    parser.add_argument("players", nargs="+")
    args = parser.parse_args()

    with grpc.insecure_channel(args.frontend) as channel:
        frontend = FrontendServiceStub(channel)
        tickets: list[tuple[str, str]] = []
        try:
            for player in args.players:
                tickets.append((player, queue(frontend, player, args.mode)))
                print(f"{player} is waiting", flush=True)
            for player, ticket_id in tickets:
                print(f"{player} plays on {wait_for_server(frontend, ticket_id)}", flush=True)
        finally:
            # Also on Ctrl-C, so that nobody is matched with a player who has left.
            for _, ticket_id in tickets:
                frontend.DeleteTicket(frontend_pb2.DeleteTicketRequest(ticket_id=ticket_id))


if __name__ == "__main__":
    main()
