"""Settings and their surroundings, in JSON's types."""

from __future__ import annotations

import binascii
import json
import os
from collections.abc import Mapping

from . import _operations
from ._errors import ConfigError
from ._operations import Json

_BYTES = (bytes, bytearray, memoryview)


def plain(settings: Mapping[str, object]) -> Json:
    values = {name: _operations.plain(value) for name, value in settings.items()}
    if isinstance(certificate := settings.get("certificate"), _BYTES):
        values["certificate"] = _base64(certificate)
    return values


def document(data: object) -> Json:
    """The argument of `read_config` that holds a tenant's document or a Secret's keys."""
    if isinstance(data, Mapping):
        return {"keys": {str(key): _base64(value) for key, value in data.items()}}
    return {"data": _base64(data)}


def read(overrides: Mapping[str, object], args: Mapping[str, object], content: Json) -> Json:
    """A constructor's keywords, from a document under `overrides`."""
    overrides = dict(overrides)
    callback = overrides.pop("assertion_callback", None)
    prompt = overrides.pop("prompt", None)
    request = {
        "op": "read_config",
        "args": {name: _operations.plain(value) for name, value in args.items()} | content,
        "settings": plain(overrides),
        "environment": environment(),
        "directory": working_directory(),
        # It only tells the library that there is one.
        "callback": None if callback is None else "unasked",
    }
    settings: Json = _operations.run(json.dumps(request))["settings"]
    return settings | {"assertion_callback": callback, "prompt": prompt}


def environment() -> dict[str, str]:
    return {_unicode(name): _unicode(value) for name, value in os.environ.items()}


def _unicode(text: str) -> str:
    """Bytes that are not UTF-8 in some unrelated variable must not spoil the request."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def working_directory() -> str | None:
    try:
        return _unicode(os.getcwd())
    except OSError:
        return None


def _base64(value: object) -> str:
    if isinstance(value, str):
        value = value.encode(errors="surrogatepass")
    if not isinstance(value, _BYTES):
        raise ConfigError(
            f"the data is or holds a {type(value).__name__}",
            "give bytes, text or a Secret's map of those; from_file takes a path",
        )
    return binascii.b2a_base64(value, newline=False).decode()
