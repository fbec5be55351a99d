"""A function that gives a bearer token, as OpenAI's clients and others take one."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, overload

from ._arguments import some_scopes
from ._failures import config_error

if TYPE_CHECKING:
    from typing import Protocol

    from ._tokens import AccessToken

    class _Blocking(Protocol):
        def get_token(self, *scopes: str) -> AccessToken: ...

    class _Awaitable(Protocol):
        async def get_token(self, *scopes: str) -> AccessToken: ...


@overload
def get_bearer_token_provider(
    credential: _Awaitable, *scopes: str
) -> Callable[[], Coroutine[Any, Any, str]]: ...
@overload
def get_bearer_token_provider(credential: _Blocking, *scopes: str) -> Callable[[], str]: ...
def get_bearer_token_provider(credential: Any, *scopes: str) -> Callable[[], object]:
    """A function that asks the credential for a token's text. For an async one, it is awaited."""
    if not hasattr(credential, "get_token"):
        raise config_error("the credential has no get_token", "pass an aztoken.Credential")
    some_scopes(scopes)
    if not inspect.iscoroutinefunction(credential.get_token):
        return lambda: credential.get_token(*scopes).token

    async def provide() -> object:
        return (await credential.get_token(*scopes)).token

    return provide
