"""Microsoft Entra ID access tokens, cached and refreshed in the background.

`Credential` works wherever the Azure SDK takes one. `aztoken.aio` has its twin for asyncio, and
`aztoken.requests` and `aztoken.httpx` sign the requests of those libraries.
"""

from typing import TYPE_CHECKING

from ._cloud import Cloud, ResourceManager, cloud, clouds
from ._credential import Credential
from ._errors import (
    CancelledError,
    ConfigError,
    Error,
    ExpiredError,
    InteractionRequiredError,
    ProtocolError,
    RejectedError,
    TimeoutError,
    TooLargeError,
    UnavailableError,
)
from ._ids import ResourceId
from ._tokens import AccessToken, AccessTokenInfo

if TYPE_CHECKING:
    from . import aio as aio
else:

    def __getattr__(name: str) -> object:
        # Importing asyncio takes longer than getting a token.
        if name == "aio":
            import importlib

            return importlib.import_module(".aio", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "AccessToken",
    "AccessTokenInfo",
    "CancelledError",
    "Cloud",
    "ConfigError",
    "Credential",
    "Error",
    "ExpiredError",
    "InteractionRequiredError",
    "ProtocolError",
    "RejectedError",
    "ResourceId",
    "ResourceManager",
    "TimeoutError",
    "TooLargeError",
    "UnavailableError",
    "cloud",
    "clouds",
]
