"""Which settings may not go into a pickle."""

from __future__ import annotations

import re

from ._native import secret_settings
from ._operations import Json

_NAMES = "secret|password|passphrase|token|assertion|(api|access|private|storage)[-_]key"
_USER_OR_QUERY = "[@?]"
_SECRET_INSIDE = {
    "proxy": _USER_OR_QUERY,
    "authority_host": _USER_OR_QUERY,
    "metadata_host": _USER_OR_QUERY,
    "kubernetes_api": _USER_OR_QUERY,
    # A broker's secret is a long segment of the path.
    "msi_endpoint": rf"(?ix) @ | [^/]/[^/?]{{16}} | [?&]\w*({_NAMES}|sig|code|key)=",
    "command": rf"""(?ix)
        \s-[\w-]*({_NAMES})\s[^-]       # --password VALUE
        | ({_NAMES})=                   # --password=VALUE, PASSWORD=VALUE
        | ://[^/\s]*:[^/\s]*@           # a password in a URL
        | [?&](sig|signature|code|key)= # a key in a URL
    """,
}


def inline_secret(settings: Json) -> str | None:
    """Names a setting that is a secret, or that holds one."""
    for name in secret_settings():
        if settings.get(name) is not None:
            return name
    for name, pattern in _SECRET_INSIDE.items():
        value = settings.get(name) or ""
        if re.search(pattern, " ".join(value) if isinstance(value, list) else value):
            return f"secret in {name}"
    return None
