"""What the blocking and the asyncio credential share: all but the waiting."""

from __future__ import annotations

import os
import sys
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _cloud, _operations, _options, _pickling, _settings
from ._errors import ConfigError
from ._native import Session
from ._operations import Json
from ._tokens import AccessToken, AccessTokenInfo

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._awaiting import Awaiter
    from ._callbacks import Callback
    from ._leases import Lease

_IDENTITY = ("source", "tenant_id", "client_id", "authority_host")


class BaseCredential:
    # No `__dict__`, so serialisers that walk one find no secret.
    __slots__ = (
        "__weakref__",
        "_callback",
        "_described",
        "_directory",
        "_envelope",
        "_leases",
        "_settings",
        "_warming",
    )

    def __init__(self, **settings: object) -> None:
        """Checks the settings and chooses the source. Nothing is sent, unless `keep_warm` is set.

        Each keyword is a setting, and `None` leaves one unset. `assertion_callback` is a function
        from an audience to a JWT. `prompt` takes a URL and a user code, and shows them to the
        person who signs in with `device_code`. Raises `ConfigError`.
        """
        self._open(settings, _settings.working_directory())

    @classmethod
    def from_env(cls, **settings: object) -> Self:
        """A credential whose gaps the `AZTOKEN_*` and `AZURE_*` variables fill."""
        return cls(**{"use_environment": True} | settings)

    @classmethod
    def from_file(
        cls, path: str | os.PathLike[str], *, identity: str | None = None, **settings: object
    ) -> Self:
        """A credential from the operator's own file or mounted Secret, in any known format.

        It is trusted, and read once. `identity` picks one of several, and settings override it.
        """
        return cls(**_settings.read(settings, {"path": path, "identity": identity}, {}))

    @classmethod
    def from_data(
        cls,
        data: bytes | str | Mapping[str, bytes | str],
        *,
        identity: str | None = None,
        allow: Sequence[str] = (),
        **settings: object,
    ) -> Self:
        """`from_file` for a tenant's document, or for a Secret's keys with their decoded values.

        It cannot run a command, read a file, redirect a request or use this process's own
        identity, except through the sources and settings that `allow` names.
        """
        args = {"identity": identity, "allow": allow}
        return cls(**_settings.read(settings, args, _settings.document(data)))

    @property
    def source(self) -> str:
        """The source that was chosen."""
        return str(self._described["source"])

    @property
    def reason(self) -> str:
        """Why that source was chosen."""
        return str(self._described["reason"])

    @property
    def tenant_id(self) -> str | None:
        """The tenant, if one is configured."""
        return self._described.get("tenant_id")

    @property
    def client_id(self) -> str | None:
        """The client id, if one is configured."""
        return self._described.get("client_id")

    @property
    def subscription_id(self) -> str | None:
        """The subscription, if one is configured."""
        return self._described.get("subscription_id")

    @property
    def authority_host(self) -> str:
        """The authority's URL: the cloud's, unless the setting moved it."""
        return str(self._described["authority_host"])

    @property
    def cloud(self) -> _cloud.Cloud:
        """The cloud, with its endpoints and audiences."""
        return _cloud.from_json(self._described["cloud"])

    def scope_for(self, service: str) -> str:
        """The scope for a service, such as `key_vault`, in this credential's cloud."""
        return str(self._run("scope", {"service": service})["scope"])

    def invalidate(self, token: str | AccessToken | AccessTokenInfo) -> bool:
        """Drops a token that a resource refused, and returns whether it did. It never waits.

        It acts at most once in 30 seconds for a scope, and never on a newer token.
        """
        result = self._run("invalidate", {"token": getattr(token, "token", token)})
        self._end_leases()
        return bool(result["dropped"])

    def answer_challenge(
        self,
        www_authenticate: str,
        *scopes: str,
        token: str | AccessToken | AccessTokenInfo | None = None,
        host: str | None = None,
        tenant_id: str | None = None,
        enable_cae: bool = False,
    ) -> tuple[tuple[str, ...], Json]:
        """After a 401, the scopes and keywords of the `get_token` to retry with. It never waits.

        If the header holds claims, the new token replaces the refused `token`. Otherwise that is
        invalidated. Without scopes, they and the tenant come from the challenge, as Key Vault
        expects, and `host`, which sent the 401, must be below the resource's host.
        """
        refused = getattr(token, "token", token)
        refusal = {"www_authenticate": www_authenticate, "token": refused, "host": host}
        request = {"scopes": scopes, "tenant_id": tenant_id}
        try:
            options = self._run("answer_challenge", {**request, **refusal})
        finally:
            self._end_leases()
        return tuple(options.pop("scopes")), options | {"enable_cae": enable_cae}

    def forget(self) -> None:
        """Wipes this identity's tokens and remembered failures from the cache. It never waits."""
        self._run("forget", {})
        self._end_leases()

    def __repr__(self) -> str:
        shown = [
            f"{name}={self._described[name]!r}" for name in ("source", "tenant_id", "client_id")
        ]
        kind = type(self)
        return f"<{kind.__module__}.{kind.__name__} {' '.join(shown)} cloud={self.cloud.name!r}>"

    def __copy__(self) -> Self:
        # Clients copy their configuration, and a copy must not fail as a pickle may.
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __getstate__(self) -> Json:
        self._open_envelope()
        if self._callback is not None:
            raise ConfigError(
                f"a credential's {self._callback.keyword} cannot be pickled",
                "build it in the process that uses it",
            )
        if secret := _pickling.inline_secret(self._settings):
            raise ConfigError(
                f"a credential with an inline {secret} cannot be pickled",
                "keep the secret in a file of its own, or in the environment with from_env",
            )
        identity = {name: self._described[name] for name in _IDENTITY}
        return {
            "version": 1,
            "settings": self._settings,
            "directory": self._directory,
            "identity": identity,
        }

    def __setstate__(self, state: Json) -> None:
        if state.get("version") != 1:
            raise ConfigError("a newer aztoken pickled this credential", "upgrade aztoken here")
        self._open(state["settings"], state["directory"], state["identity"])

    def _open(
        self, settings: Mapping[str, object], directory: str | None, identity: Json | None = None
    ) -> None:
        settings = dict(settings)
        self._callback: Callback | None = None
        # With an assertion callback the source is not one that prompts.
        key, keyword, function = "prompt", "prompt", settings.pop("prompt", None)
        if (assertion_callback := settings.pop("assertion_callback", None)) is not None:
            key, keyword, function = "callback", "assertion_callback", assertion_callback
        if function is not None:
            from . import _callbacks

            self._callback = _callbacks.Callback(keyword, function, self._awaiter())
        self._settings = _settings.plain(settings)
        self._directory = directory
        self._envelope: str | None = _operations.members(
            {
                "settings": self._settings,
                "environment": _settings.environment(),
                "directory": directory,
                key: self._callback.name if self._callback else None,
            }
        )
        self._leases: dict[Hashable, Lease] = {}
        self._warming: tuple[int, Session] | None = None
        _follow_logger()
        self._described: Json = self._wait(_operations.request("describe", {}, self._envelope))
        for name, pickled in (identity or {}).items():
            if self._described[name] != pickled:
                raise ConfigError(
                    f"the pickled credential has another {name} in this process",
                    f"give both processes the same variables, or set {name} by keyword",
                )
        self._keep_warm()

    def _awaiter(self) -> Awaiter | None:
        """What runs a callback's coroutines, where they are allowed."""
        return None

    def _close(self) -> None:
        self._envelope = None
        self._settings = {}
        self._end_leases()
        warming, self._warming = self._warming, None
        if warming is not None:
            warming[1].close()
        if self._callback is not None:
            self._callback.close()

    def _open_envelope(self) -> str:
        if self._envelope is None:
            raise ConfigError("the credential is closed", "build a new one, or close it later")
        return self._envelope

    def _keep_warm(self) -> None:
        if not self._described["keep_warm"]:
            return
        if self._callback is not None:
            self._callback.keep_warm(self._open_envelope())
        elif self._warming is None or self._warming[0] != os.getpid():
            request = _operations.request("keep_warm", {}, self._open_envelope())
            self._warming = os.getpid(), _operations.hold(request)

    def _end_leases(self) -> None:
        # A new table: a call in flight files its token, which may be the refused one, in the old.
        self._leases = {}

    def _request(self, op: str, args: Mapping[str, object]) -> str:
        _follow_logger()
        self._keep_warm()
        return _operations.request(op, args, self._open_envelope())

    def _auxiliary_request(
        self, scopes: tuple[str, ...], tenants: object, options: Mapping[str, Any]
    ) -> str:
        args = {"scopes": scopes, "tenants": tenants, **_options.arguments(options), "claims": None}
        return self._request("auxiliary_header", args)

    def _run(self, op: str, args: Mapping[str, object]) -> Json:
        return self._wait(self._request(op, args))

    def _wait(self, request: str) -> Json:
        return self._callback.run(request) if self._callback else _operations.run(request)


def _follow_logger() -> None:
    # A program that has not imported logging has no handler, and is spared the import.
    if "logging" in sys.modules:
        from . import _records

        _records.follow_logger()
