"""Operations that share one session, and the one thread that collects their results."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator

from ._errors import CancelledError
from ._listener import Listener
from ._operations import Json

Hear = Callable[[Json], None]


class Calls:
    """`hear_other` gets each message that is no result. Neither it nor a `deliver` may block."""

    def __init__(self, name: str, hear_other: Hear = lambda _: None) -> None:
        self.ids = itertools.count()
        self.listener = Listener(name, self._hear)
        self._hear_other = hear_other
        self._waiting: dict[int, Hear] = {}

    @contextlib.contextmanager
    def running(self, request: str, deliver: Hear) -> Iterator[None]:
        """Runs an operation, and cancels it if the block is left before its result has come."""
        session, call = self.listener.session(), next(self.ids)
        self._waiting[call] = deliver
        try:
            if not session.submit(call, request):
                raise CancelledError("the interpreter is exiting", "ask before it does")
            yield
        finally:
            if self._waiting.pop(call, None):
                session.cancel(call)

    def _hear(self, message: Json) -> None:
        if message["type"] != "result":
            self._hear_other(message)
        elif deliver := self._waiting.pop(message["id"], None):
            deliver(message)
