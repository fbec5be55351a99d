"""Waits for the library in asyncio. One thread wakes every task of every loop."""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import functools
import itertools
import threading
import time
from collections.abc import Awaitable, Callable

from ._failures import translating
from ._fork import in_each_child
from ._native import CallResult, PendingCall, Wakeups

_LOOP_CHECK_SECONDS = 0.05


async def wait(call: PendingCall) -> CallResult:
    with translating:
        return call.wait(0) or await _waker().wait(call)


class _Waker:
    def __init__(self) -> None:
        self._wakeups = Wakeups()
        self._numbers = itertools.count()
        self._waiting: dict[int | None, tuple[asyncio.AbstractEventLoop, asyncio.Event]] = {}
        threading.Thread(target=self._wake_for_ever, name="aztoken-aio", daemon=True).start()

    async def wait(self, call: PendingCall) -> CallResult:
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

    def wait(
        self, awaitable: Awaitable[object], again: Callable[[], Awaitable[object]], seconds: float
    ) -> object:
        """`again` makes a new awaitable, for when the caller's loop stops before the first ends."""
        if (loop := self._loop) is not None and loop.is_running():
            with contextlib.suppress(_LoopStoppedError):
                return _run_on(loop, awaitable, seconds)
            awaitable = again()
        return asyncio.run(asyncio.wait_for(awaitable, seconds))


class _LoopStoppedError(Exception):
    pass


def _run_on(
    loop: asyncio.AbstractEventLoop, awaitable: Awaitable[object], seconds: float
) -> object:
    try:
        future = asyncio.run_coroutine_threadsafe(asyncio.wait_for(awaitable, seconds), loop)
    except RuntimeError:
        raise _LoopStoppedError from None
    deadline = time.monotonic() + seconds
    # A loop tells nobody that it has stopped.
    while not future.done() and loop.is_running():
        if time.monotonic() > deadline:
            raise TimeoutError
        concurrent.futures.wait([future], _LOOP_CHECK_SECONDS)
    if not loop.is_closed():
        future.cancel()
    # `asyncio.run` cancels the tasks that are left when it ends.
    if future.cancelled() or not future.done():
        raise _LoopStoppedError
    return future.result()
