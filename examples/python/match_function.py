"""A gRPC match function: pairs each pool's tickets, oldest first, as wasm://pairs does."""

import argparse
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import grpc

from api import extensions_pb2, matchfunction_pb2, messages_pb2, query_pb2
from api.matchfunction_pb2_grpc import MatchFunctionServicer, add_MatchFunctionServicer_to_server
from api.query_pb2_grpc import QueryServiceStub


class Pairs(MatchFunctionServicer):
    def __init__(self, query: QueryServiceStub) -> None:
        self.query = query

    def Run(
        self, request: matchfunction_pb2.RunRequest, context: grpc.ServicerContext
    ) -> Iterator[matchfunction_pb2.RunResponse]:
        now = time.time_ns()
        for pool in request.profile.pools:
            pages = self.query.QueryTickets(query_pb2.QueryTicketsRequest(pool=pool))
            tickets = [ticket for page in pages for ticket in page.tickets]
            tickets.sort(key=lambda ticket: ticket.create_time.ToNanoseconds())
            for pair in zip(tickets[::2], tickets[1::2], strict=False):
                proposal = messages_pb2.Match(
                    match_id=str(uuid.uuid4()),
                    match_profile=request.profile.name,
                    match_function="python-pairs",
                    tickets=pair,
                )
                # Where proposals overlap, the evaluator prefers the pair that has waited longer.
                waited = sum(now - ticket.create_time.ToNanoseconds() for ticket in pair) / 1e9
                score = extensions_pb2.DefaultEvaluationCriteria(score=waited)
                proposal.extensions["evaluation_input"].Pack(score)
                yield matchfunction_pb2.RunResponse(proposal=proposal)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--query", default="127.0.0.1:50503")
    parser.add_argument("--listen", default="127.0.0.1:50502")
    args = parser.parse_args()

    with grpc.insecure_channel(args.query) as channel:
        server = grpc.server(ThreadPoolExecutor())
        add_MatchFunctionServicer_to_server(Pairs(QueryServiceStub(channel)), server)
        port = server.add_insecure_port(args.listen)
        server.start()
        print(f"listening on port {port}", flush=True)
        server.wait_for_termination()


if __name__ == "__main__":
    main()
