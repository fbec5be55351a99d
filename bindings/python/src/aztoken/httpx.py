"""Bearer tokens for httpx."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Generator, Iterable
from typing import TYPE_CHECKING, Any

import httpx

from ._arguments import some_scopes
from ._base import BaseCredential
from ._credential import Credential
from ._failures import config_error
from ._origins import Origins

if TYPE_CHECKING:
    from . import aio

__all__ = ["Auth"]


class Auth(httpx.Auth):
    """Signs requests to `hosts` and to no others. After a 401 it tries once with a new token.

    It answers claims challenges, so `enable_cae` is safe to set.
    A `Client` needs an `aztoken.Credential`, and an `AsyncClient` an `aztoken.aio.Credential`.
    """

    def __init__(
        self,
        credential: Credential | aio.Credential,
        *scopes: str,
        hosts: Iterable[str],
        enable_cae: bool = False,
    ) -> None:
        if not isinstance(credential, BaseCredential):
            raise config_error("the credential is not aztoken's", "pass an aztoken.Credential")
        self._credential = credential
        self._scopes = some_scopes(scopes)
        self._origins = Origins(hosts)
        self._enable_cae = enable_cae

    def sync_auth_flow(
        self, request: httpx.Request
    ) -> Generator[httpx.Request, httpx.Response, None]:
        credential = self._credential
        if not isinstance(credential, Credential):
            raise config_error("a Client cannot await a token", "pass an aztoken.Credential")
        if str(request.url) not in self._origins:
            yield request
            return
        token = credential.get_token(*self._scopes, enable_cae=self._enable_cae).token
        response = yield _signed(request, token)
        if options := self._next_token(request, response, token):
            token = credential.get_token(*self._scopes, **options).token
            if _is_replayable(request):
                yield _signed(request, token)

    async def async_auth_flow(
        self, request: httpx.Request
    ) -> AsyncGenerator[httpx.Request, httpx.Response]:
        credential = self._credential
        if isinstance(credential, Credential):
            raise config_error("this credential would block the loop", "use aztoken.aio.Credential")
        if str(request.url) not in self._origins:
            yield request
            return
        token = (await credential.get_token(*self._scopes, enable_cae=self._enable_cae)).token
        response = yield _signed(request, token)
        if options := self._next_token(request, response, token):
            token = (await credential.get_token(*self._scopes, **options)).token
            if _is_replayable(request):
                yield _signed(request, token)

    def _next_token(
        self, request: httpx.Request, response: httpx.Response, token: str
    ) -> dict[str, Any] | None:
        """The keywords for `get_token`, if the response calls for a new token now."""
        # After a redirect to another host, the 401 is not about our token.
        if response.status_code != 401 or "Authorization" not in response.request.headers:
            return None
        header = response.headers.get("WWW-Authenticate", "")
        _, options = self._credential.answer_challenge(
            header, *self._scopes, token=token, enable_cae=self._enable_cae
        )
        # Only a fetch with the claims replaces a revoked token, so it is made even without a retry.
        return options if options["claims"] or _is_replayable(request) else None


def _is_replayable(request: httpx.Request) -> bool:
    # Any other body is a stream, which is spent.
    return isinstance(request.stream, httpx.ByteStream)


def _signed(request: httpx.Request, token: str) -> httpx.Request:
    request.headers["Authorization"] = f"Bearer {token}"
    return request
