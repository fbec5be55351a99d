"""Waits for the library in asyncio. One thread wakes every task of every loop."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import itertools
import threading
from collections.abc import Awaitable

from ._failures import translating
from ._fork import in_each_child
from ._native import Call, Outcome, Wakeups


async def wait(call: Call) -> Outcome:
    with translating:
        return call.wait(0) or await _waker().wait(call)


class _Waker:
    def __init__(self) -> None:
        self._wakeups = Wakeups()
        self._numbers = itertools.count()
        self._waiting: dict[int | None, tuple[asyncio.AbstractEventLoop, asyncio.Event]] = {}
        threading.Thread(target=self._wake_for_ever, name="aztoken-aio", daemon=True).start()

    async def wait(self, call: Call) -> Outcome:
        number, woken = next(self._numbers), asyncio.Event()
        self._waiting[number] = asyncio.get_running_loop(), woken
        try:
            call.watch(self._wakeups, number)
            while (outcome := call.wait(0)) is None:
                await woken.wait()
                woken.clear()
            return outcome
        finally:
            del self._waiting[number]
            call.cancel()

    def _wake_for_ever(self) -> None:
        while True:
            # The task may have ended, or its loop may have been closed under it.
            with contextlib.suppress(KeyError, RuntimeError):
                loop, woken = self._waiting[self._wakeups.next()]
                loop.call_soon_threadsafe(woken.set)


_waker = functools.cache(_Waker)
in_each_child(_waker.cache_clear)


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
