"""The shapes of azure-core's token types, without the dependency and with a silent `repr`."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    # azure-core's protocols name these classes, so a type checker accepts no others.
    from azure.core.credentials import AccessToken, AccessTokenInfo
else:

    class AccessToken(NamedTuple):
        """A bearer token, and when it expires in Unix seconds."""

        token: str
        expires_on: int

        def __repr__(self) -> str:
            return f"AccessToken(token=[redacted], expires_on={self.expires_on})"

    class AccessTokenInfo:
        """A token, with when it expires and when its refresh is due, in Unix seconds."""

        __slots__ = ("expires_on", "refresh_on", "token", "token_type")

        def __init__(
            self,
            token: str,
            expires_on: int,
            *,
            token_type: str = "Bearer",
            refresh_on: int | None = None,
        ) -> None:
            self.token = token
            self.expires_on = expires_on
            self.token_type = token_type
            self.refresh_on = refresh_on

        def __repr__(self) -> str:
            times = f"expires_on={self.expires_on}, refresh_on={self.refresh_on}"
            return f"AccessTokenInfo(token=[redacted], {times})"


__all__ = ["AccessToken", "AccessTokenInfo"]
