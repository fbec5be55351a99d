"""Operations for asyncio. One thread collects the results for every task of every loop."""

from __future__ import annotations

import asyncio
import contextlib
import itertools

from ._errors import CancelledError
from ._listener import Listener
from ._operations import Json, value_of

_ids = itertools.count()
_waiting: dict[int, asyncio.Future[Json]] = {}


def _settle(future: asyncio.Future[Json], result: Json) -> None:
    if not future.done():
        future.set_result(result)


def _hear(message: Json) -> None:
    if message["type"] == "result" and (future := _waiting.pop(message["id"], None)):
        # The loop may have been closed under its task.
        with contextlib.suppress(RuntimeError):
            future.get_loop().call_soon_threadsafe(_settle, future, message)


_listener = Listener("aztoken-aio", _hear)


async def run(request: str) -> Json:
    session, call = _listener.session(), next(_ids)
    future = _waiting[call] = asyncio.get_running_loop().create_future()
    try:
        if not session.submit(call, request):
            raise CancelledError("the interpreter is exiting", "ask before it does")
        return value_of(await future)
    finally:
        if _waiting.pop(call, None):
            session.cancel(call)
