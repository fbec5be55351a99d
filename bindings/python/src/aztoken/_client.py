"""The cache and the connections that credentials share."""

from __future__ import annotations

import sys
from types import SimpleNamespace
from typing import TYPE_CHECKING, NoReturn

from . import _native
from ._failures import config_error

if TYPE_CHECKING:
    from ._credential import Credential


class Stats(SimpleNamespace):
    """A client's counters. Hits are not counted."""

    fetches: int
    """How many fetches have begun."""
    failures: int
    """How many fetches have failed."""
    requests: int
    """How many HTTP requests have been sent."""
    entries: int
    """How many entries the cache holds now."""


class Client:
    """A cache and its connections. Give one to a credential as `client=`, or it uses `shared()`."""

    __slots__ = ("_native",)
    __module__ = "aztoken"

    def __init__(self, *, max_entries: int | None = None) -> None:
        """`max_entries` bounds how many tokens are cached. Dead ones go first, then random ones."""
        if max_entries is not None and not (
            type(max_entries) is int and 0 < max_entries <= sys.maxsize
        ):
            raise config_error("max_entries is not a count above 0", "give one, or leave it out")
        self._native = _native.Client(max_entries)

    @classmethod
    def shared(cls) -> Client:
        """The process's default client."""
        client = cls.__new__(cls)
        client._native = _native.Client.shared()
        return client

    def credential(self, **settings: object) -> Credential:
        """`Credential(client=self, **settings)`."""
        from ._credential import Credential

        return Credential(client=self, **settings)

    def stats(self) -> Stats:
        """Its counters at this moment."""
        return Stats(**vars(self._native.stats()))

    def __copy__(self) -> Client:
        return self

    def __deepcopy__(self, memo: object) -> Client:
        return self

    def __reduce__(self) -> NoReturn:
        raise config_error("a client cannot be pickled", "make it in the process that uses it")
