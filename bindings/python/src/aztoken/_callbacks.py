"""Assertion callbacks and prompts, which the library may ask when no caller waits too."""

from __future__ import annotations

import atexit
import functools
import inspect
import itertools
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._arguments import text
from ._failures import config_error
from ._fork import in_each_child
from ._native import (
    Builder,
    Callbacks,
    Reply,
    start_callbacks,
    stop_callbacks,
    take_released_callbacks,
)
from ._native.aztoken_uniffi import _UniffiFfiConverterTypeCallbacks

if TYPE_CHECKING:
    from ._awaiting import Awaiter

_DUTIES = {
    "assertion_callback": "takes the audience and returns a JWT",
    "prompt": "takes a URL and a user code, and shows them",
}
# A coroutine outlasts the fetch's wait by this much, since the fetch's own timeout says more.
_GRACE_SECONDS = 1.0


class Callback:
    """One credential's function. The library knows only its number, and so keeps nothing alive."""

    def __init__(self, keyword: str, function: object, awaiter: Awaiter | None) -> None:
        if not callable(function):
            hint = f"pass a function that {_DUTIES[keyword]}"
            raise config_error(f"{keyword} is not callable", hint)
        if awaiter is None and inspect.iscoroutinefunction(function):
            hint = "use aztoken.aio.Credential, or a plain function"
            raise config_error(f"{keyword} is a coroutine function", hint)
        self._function: Callable[..., Any] = function
        self.keyword = keyword
        self.awaiter = awaiter

    def add_to(self, builder: Builder, *, is_shared: bool) -> None:
        """`is_shared` says whether other credentials may depend on this one's fetches."""
        self.drop_released()
        number = next(_numbers)
        _by_number[number] = self
        if is_shared:
            _kept[number] = self
        if self.keyword == "prompt":
            builder.set_prompt(number)
        else:
            builder.set_assertion_callback(number)

    @staticmethod
    def drop_released() -> None:
        """Lets go of every kept callback whose credential and fetches have ended."""
        for number in take_released_callbacks():
            _kept.pop(number, None)

    def answer(self, reply: Reply, *arguments: str) -> None:
        try:
            result = self._function(*arguments)
            if self.awaiter is not None and inspect.isawaitable(result):
                again = functools.partial(self._function, *arguments)
                result = self.awaiter.wait(result, again, reply.seconds() + _GRACE_SECONDS)
            if self.keyword == "prompt":
                result = ""
            elif not isinstance(result, str):
                raise TypeError(f"it returned {type(result).__name__}, not str")
            reply.give(text("the assertion", result))
        except BaseException as error:  # noqa: BLE001
            reply.fail(_words(error))


class _Dispatcher(Callbacks):
    def assertion(self, number: int, audience: str, reply: Reply) -> None:
        _start(number, reply, audience)

    def prompt(self, number: int, url: str, user_code: str, reply: Reply) -> None:
        _start(number, reply, url, user_code)


def _start(number: int, reply: Reply, *arguments: str) -> None:
    """A thread each, so that a slow callback delays no other, and one may itself get a token."""
    if (callback := _by_number.get(number)) is None:
        return
    name, args = f"aztoken-{callback.keyword}", (reply, *arguments)
    try:
        threading.Thread(target=callback.answer, args=args, name=name, daemon=True).start()
    except RuntimeError as error:
        reply.fail(_words(error))


def _words(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".encode(errors="replace").decode()


_numbers = itertools.count()
# Weak, since a callback may refer to its own credential, which could then never be dropped.
_by_number: weakref.WeakValueDictionary[int, Callback] = weakref.WeakValueDictionary()
# Callbacks with a key, which a refresh may ask after their credential is closed or dropped.
_kept: dict[int, Callback] = {}
start_callbacks(_Dispatcher())
atexit.register(stop_callbacks)
# uniffi finds the dispatcher under a lock, which one of the library's threads may hold at a fork.
_handles = _UniffiFfiConverterTypeCallbacks._handle_map
in_each_child(lambda: setattr(_handles, "_lock", threading.Lock()))
