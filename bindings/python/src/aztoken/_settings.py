"""Hands keywords and documents to the library's builder."""

from __future__ import annotations

import binascii
import os
from collections.abc import Mapping
from typing import Any

from ._arguments import optional_text, text, texts
from ._failures import config_error
from ._native import Builder, Variables

_BYTES = (bytes, bytearray, memoryview)

_last_seen: tuple[dict[Any, Any], Variables] | None = None


def new_builder() -> Builder:
    """A builder with a copy of the variables, which Rust cannot safely read without the GIL."""
    global _last_seen
    # `os.environ` decodes at each access. Its own table shows at once that nothing has changed.
    table, seen = getattr(os.environ, "_data", os.environ), _last_seen
    if seen is None or seen[0] != table:
        copy = dict(table)
        block = b"\0".join(os.fsencode(part) for pair in copy.items() for part in pair)
        seen = _last_seen = copy, Variables(block)
    return Builder(seen[1])


def add(builder: Builder, name: str, given: object) -> None:
    """The library knows the settings, and names one that has the wrong type."""
    name, value = text("a setting's name", name), _without_paths(given)
    if isinstance(value, str):
        builder.set_text(name, text(name, value))
    elif value is None:
        builder.set_nothing(name)
    elif isinstance(value, bool):
        builder.set_flag(name, value)
    elif isinstance(value, (int, float)) and abs(value) < 1e300:
        builder.set_number(name, value)
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        builder.set_list(name, texts(name, value))
    elif isinstance(value, _BYTES) and name == "certificate":
        builder.set_text(name, binascii.b2a_base64(value, newline=False).decode())
    else:
        builder.set_other(name)


def file(path: object, identity: object) -> Builder:
    builder = new_builder()
    builder.read_file(text("path", _without_paths(path)), optional_text("identity", identity))
    return builder


def data(content: object, identity: object, allow: object) -> Builder:
    builder = new_builder()
    terms = optional_text("identity", identity), texts("allow", () if allow is None else allow)
    if isinstance(content, Mapping):
        keys = {text("a key", str(key)): _bytes(value) for key, value in content.items()}
        builder.read_keys(keys, *terms)
    else:
        builder.read_data(_bytes(content), *terms)
    return builder


def _without_paths(value: object) -> object:
    if isinstance(value, (list, tuple)):
        return [os.fsdecode(item) if isinstance(item, os.PathLike) else item for item in value]
    return os.fsdecode(value) if isinstance(value, os.PathLike) else value


def _bytes(value: object) -> bytes:
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    if not isinstance(value, _BYTES):
        raise config_error(
            f"the data is or holds a {type(value).__name__}",
            "give bytes, text or a Secret's map of those; from_file takes a path",
        )
    return bytes(value)
