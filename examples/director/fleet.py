"""A pretend fleet of game servers. Put your own here."""

import asyncio
import itertools

from matchwright.v1.messages_pb2 import Match


class Fleet:
    def __init__(self, full_regions: list[str], start_seconds: float) -> None:
        self.full_regions = full_regions
        self.start_seconds = start_seconds
        self.numbers = itertools.count(1)

    async def allocate(self, match: Match, region: str, tokens: dict[str, str]) -> str | None:
        """Gives a server's address. A real server would be told its match and the tokens."""
        if region in self.full_regions:
            return None
        await asyncio.sleep(self.start_seconds)
        return f"{region or 'game'}-{next(self.numbers)}.example:7777"

    async def free(self, server: str) -> None:
        print(f"freed {server}", flush=True)
