"""Which URLs an auth helper may send a token to."""

from __future__ import annotations

import ipaddress
from collections.abc import Iterable
from urllib.parse import urlsplit

from ._failures import config_error

_PORTS = {"https": 443, "http": 80}
_HINT = 'list names such as "management.azure.com" or "api.example.com:8443", without wildcards'

Origin = tuple[str, str, int]


class Origins:
    """Exact schemes, hosts and ports. A bare name stands for HTTPS on its usual port."""

    def __init__(self, hosts: Iterable[str]) -> None:
        if isinstance(hosts, (str, bytes)) or not isinstance(hosts, Iterable):
            raise config_error("hosts is not a list", _HINT)
        self._origins = frozenset(map(_listed, hosts))
        if not self._origins:
            raise config_error("hosts is empty", _HINT)

    def __contains__(self, url: str) -> bool:
        return _origin(url) in self._origins


def _listed(host: object) -> Origin:
    if not isinstance(host, str):
        raise config_error("hosts holds something that is not a string", _HINT)
    url = host if "://" in host else f"https://{host}"
    origin = _origin(url)
    # A path would suggest a limit that is not enforced.
    if origin is None or "*" in url or urlsplit(url).path.strip("/"):
        raise config_error("hosts holds something that is no host", _HINT)
    scheme, name, _ = origin
    if scheme == "http" and not _is_loopback(name):
        raise config_error(f"a token would reach {name} unencrypted", "use https")
    return origin


def _origin(url: str) -> Origin | None:
    try:
        parts = urlsplit(url)
        # Parsers disagree on where the host begins after a user name or a backslash.
        if not parts.hostname or "@" in parts.netloc or "\\" in parts.netloc:
            return None
        usual_port = _PORTS[parts.scheme]
        return parts.scheme, parts.hostname, usual_port if parts.port is None else parts.port
    except (KeyError, ValueError):
        return None


def _is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
