"""Assertion callbacks and prompts.

A callback belongs to the session that names it, and is asked when no caller waits too. So every
operation of a credential that has one goes through one lasting session.
"""

from __future__ import annotations

import inspect
import os
import queue
import threading
import time
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING

from . import _operations
from ._calls import Calls
from ._errors import ConfigError
from ._native import Session
from ._operations import Json

if TYPE_CHECKING:
    from ._awaiting import Awaiter

_DUTIES = {
    "assertion_callback": "takes the audience and returns a JWT",
    "prompt": "takes a URL and a user code, and shows them",
}


class Callback:
    """One credential's callback. Closing or dropping it ends `keep_warm` and wipes its tokens."""

    def __init__(self, keyword: str, function: object, awaiter: Awaiter | None) -> None:
        if not callable(function):
            hint = f"pass a function that {_DUTIES[keyword]}"
            raise ConfigError(f"{keyword} is not callable", hint)
        if awaiter is None and inspect.iscoroutinefunction(function):
            hint = "use aztoken.aio.Credential, or a plain function"
            raise ConfigError(f"{keyword} is a coroutine function", hint)
        self._function: Callable[..., object] = function
        self.keyword = keyword
        self.awaiter = awaiter
        self.calls = _calls
        # Its name is also the id of its `keep_warm` operation.
        self.name = str(next(_calls.ids))
        self._warming_in: int | None = None
        _by_name[self.name] = self
        self.close = weakref.finalize(self, _release, self.name)
        self.close.atexit = False

    def run(self, request: str) -> Json:
        results: queue.SimpleQueue[Json] = queue.SimpleQueue()
        with _calls.running(request, results.put):
            return _operations.value_of(results.get())

    def keep_warm(self, envelope: str) -> None:
        if self._warming_in != os.getpid():
            request = _operations.request("keep_warm", {}, envelope)
            _calls.listener.session().submit(int(self.name), request)
            self._warming_in = os.getpid()

    def answer(self, session: Session, request: Json) -> None:
        seconds = request["timeout_ms"] / 1000
        deadline = time.monotonic() + seconds
        try:
            answer = self._answer(request, seconds)
        except BaseException as error:  # noqa: BLE001
            if time.monotonic() >= deadline:
                # The library's own timeout says more.
                return
            answer = {"error": f"{type(error).__name__}: {error}"}
        _send(session, "answer", {"request": request["request"], **answer})

    def _answer(self, request: Json, seconds: float) -> Json:
        if request["type"] == "prompt":
            self._call(seconds, request["url"], request["user_code"])
            return {"shown": True}
        assertion = self._call(seconds, request["audience"])
        if not isinstance(assertion, str):
            raise TypeError(f"it returned {type(assertion).__name__}, not str")
        return {"assertion": assertion}

    def _call(self, seconds: float, *arguments: str) -> object:
        result = self._function(*arguments)
        if self.awaiter is not None and inspect.isawaitable(result):
            return self.awaiter.wait(result, seconds)
        return result


def _hear(message: Json) -> None:
    if (
        message["type"] not in {"callback", "prompt"}
        or (session := _calls.listener.current()) is None
    ):
        return
    if (callback := _by_name.get(message["callback"])) is None:
        _release(message["callback"])
        return
    # A thread each, so that a slow callback delays no other, and one may itself get a token.
    threading.Thread(
        target=callback.answer, args=(session, message), name="aztoken-assertion", daemon=True
    ).start()


def _release(name: str) -> None:
    _by_name.pop(name, None)
    if (session := _calls.listener.current()) is not None:
        session.cancel(int(name))
        _send(session, "release", {"callback": name})


def _send(session: Session, op: str, args: Json) -> None:
    session.submit(next(_calls.ids), _operations.request(op, args))


_calls = Calls("aztoken-callbacks", _hear)
# Weak, since a callback may refer to its own credential, which could then never be dropped.
_by_name: weakref.WeakValueDictionary[str, Callback] = weakref.WeakValueDictionary()
