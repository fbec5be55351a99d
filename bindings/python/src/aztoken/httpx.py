"""Bearer tokens for httpx."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Generator, Iterable
from typing import TYPE_CHECKING

import httpx

from ._base import BaseCredential
from ._credential import Credential
from ._errors import ConfigError
from ._origins import Origins, check_scopes

if TYPE_CHECKING:
    from . import aio

__all__ = ["Auth"]


class Auth(httpx.Auth):
    """Signs requests to `hosts` and to no others. After a 401 it tries once with a new token.

    A `Client` needs an `aztoken.Credential`, and an `AsyncClient` an `aztoken.aio.Credential`.
    """

    def __init__(
        self, credential: Credential | aio.Credential, *scopes: str, hosts: Iterable[str]
    ) -> None:
        if not isinstance(credential, BaseCredential):
            raise ConfigError("the credential is not aztoken's", "pass an aztoken.Credential")
        self._credential = credential
        self._scopes = check_scopes(scopes)
        self._origins = Origins(hosts)

    def sync_auth_flow(
        self, request: httpx.Request
    ) -> Generator[httpx.Request, httpx.Response, None]:
        credential = self._credential
        if not isinstance(credential, Credential):
            raise ConfigError("a Client cannot await a token", "pass an aztoken.Credential")
        if str(request.url) not in self._origins:
            yield request
            return
        token = credential.get_token(*self._scopes).token
        response = yield _signed(request, token)
        if self._should_retry(request, response, token):
            yield _signed(request, credential.get_token(*self._scopes).token)

    async def async_auth_flow(
        self, request: httpx.Request
    ) -> AsyncGenerator[httpx.Request, httpx.Response]:
        credential = self._credential
        if isinstance(credential, Credential):
            raise ConfigError("this credential would block the loop", "use aztoken.aio.Credential")
        if str(request.url) not in self._origins:
            yield request
            return
        token = (await credential.get_token(*self._scopes)).token
        response = yield _signed(request, token)
        if self._should_retry(request, response, token):
            yield _signed(request, (await credential.get_token(*self._scopes)).token)

    def _should_retry(self, request: httpx.Request, response: httpx.Response, token: str) -> bool:
        # After a redirect to another host, the 401 is not about our token.
        if response.status_code != 401 or "Authorization" not in response.request.headers:
            return False
        self._credential.invalidate(token)
        # Any other body is a stream, which is spent.
        return isinstance(request.stream, httpx.ByteStream)


def _signed(request: httpx.Request, token: str) -> httpx.Request:
    request.headers["Authorization"] = f"Bearer {token}"
    return request
