"""A function that gives a bearer token, as OpenAI's clients and others take one."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, overload

from ._arguments import some_scopes
from ._base import BaseCredential
from ._credential import Credential
from ._failures import config_error

if TYPE_CHECKING:
    from . import aio


@overload
def get_bearer_token_provider(credential: Credential, *scopes: str) -> Callable[[], str]: ...
@overload
def get_bearer_token_provider(
    credential: aio.Credential, *scopes: str
) -> Callable[[], Coroutine[Any, Any, str]]: ...
def get_bearer_token_provider(
    credential: Credential | aio.Credential, *scopes: str
) -> Callable[[], object]:
    """A function that returns a valid token's text. For an `aio.Credential`, it is awaited."""
    if not isinstance(credential, BaseCredential):
        raise config_error("the credential is not aztoken's", "pass an aztoken.Credential")
    some_scopes(scopes)
    if isinstance(credential, Credential):
        return lambda: credential.get_token(*scopes).token

    async def provide() -> str:
        return (await credential.get_token(*scopes)).token

    return provide
