"""Operations for asyncio. One thread collects the results for every task of every loop."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable

from ._calls import Calls
from ._operations import Json, value_of

_calls = Calls("aztoken-aio")


async def run(request: str, calls: Calls = _calls) -> Json:
    future: asyncio.Future[Json] = asyncio.get_running_loop().create_future()

    def settle(result: Json) -> None:
        if not future.done():
            future.set_result(result)

    def deliver(result: Json) -> None:
        # The loop may have been closed under its task.
        with contextlib.suppress(RuntimeError):
            future.get_loop().call_soon_threadsafe(settle, result)

    with calls.running(request, deliver):
        return value_of(await future)


class Awaiter:
    """Lets a thread wait for a coroutine: on the loop last seen, or else on a loop of its own."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self.follow_loop()

    def follow_loop(self) -> None:
        with contextlib.suppress(RuntimeError):
            self._loop = asyncio.get_running_loop()

    def wait(self, awaitable: Awaitable[object], seconds: float) -> object:
        limited, loop = asyncio.wait_for(awaitable, seconds), self._loop
        if loop is None or not loop.is_running():
            return asyncio.run(limited)
        return asyncio.run_coroutine_threadsafe(limited, loop).result(seconds)
