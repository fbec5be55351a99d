"""Bearer tokens for the requests library."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from requests import PreparedRequest, Response
from requests.auth import AuthBase
from requests.exceptions import UnrewindableBodyError
from requests.utils import rewind_body

from ._arguments import some_scopes
from ._credential import Credential
from ._failures import config_error
from ._origins import Origins

__all__ = ["Auth"]


class Auth(AuthBase):
    """Signs requests to `hosts` and to no others. After a 401 it tries once with a new token.

    It answers claims challenges, so `enable_cae` is safe to set.
    """

    def __init__(
        self, credential: Credential, *scopes: str, hosts: Iterable[str], enable_cae: bool = False
    ) -> None:
        if not isinstance(credential, Credential):
            raise config_error("requests needs a blocking credential", "pass an aztoken.Credential")
        self._credential = credential
        self._scopes = some_scopes(scopes)
        self._origins = Origins(hosts)
        self._enable_cae = enable_cae

    def __call__(self, request: PreparedRequest) -> PreparedRequest:
        if (request.url or "") in self._origins:
            self._sign(request, enable_cae=self._enable_cae)
            request.register_hook("response", self._retry)
        return request

    def _sign(self, request: PreparedRequest, **options: Any) -> None:
        token = self._credential.get_token(*self._scopes, **options).token
        request.headers["Authorization"] = f"Bearer {token}"

    def _retry(self, response: Response, **sending: Any) -> Response:
        # The hook follows redirects, which may have left our hosts or lost the header.
        sent = response.request
        scheme, _, token = str(sent.headers.get("Authorization", "")).partition(" ")
        if (
            response.status_code != 401
            or scheme != "Bearer"
            or (sent.url or "") not in self._origins
        ):
            return response
        header = response.headers.get("WWW-Authenticate", "")
        _, options = self._credential.answer_challenge(
            header, *self._scopes, token=token, enable_cae=self._enable_cae
        )
        if not _rewind(sent):
            if options["claims"]:
                # Only this replaces the revoked token, for the caller's next request.
                self._credential.get_token(*self._scopes, **options)
            return response
        # Reading the body keeps it for the history, and frees the connection.
        _ = response.content
        response.close()
        again = sent.copy()
        self._sign(again, **options)
        retried = response.connection.send(again, **sending)
        retried.history.append(response)
        return retried


def _rewind(request: PreparedRequest) -> bool:
    """Whether the body can be sent again."""
    if request.body is None or isinstance(request.body, (bytes, str)):
        return True
    try:
        rewind_body(request)
    except UnrewindableBodyError:
        return False
    return True
