"""The library's cloud tables."""

from __future__ import annotations

from collections.abc import Mapping
from types import SimpleNamespace

from . import _native
from ._arguments import text
from ._failures import translating


# Not tuples, which could never gain a field, nor dataclasses, which are slow to import.
class ResourceManager(SimpleNamespace):
    """Where Azure Resource Manager is, and the audience of its tokens."""

    endpoint: str | None
    audience: str | None


class Cloud(SimpleNamespace):
    """One cloud's endpoints. `audiences` and `suffixes` are by service; `None` is unknown."""

    name: str
    authority_host: str
    resource_manager: ResourceManager
    exchange_audience: str | None
    audiences: Mapping[str, str | None]
    suffixes: Mapping[str, str | None]


def cloud(name: str) -> Cloud:
    """A built-in cloud, by any tool's name for it."""
    with translating:
        return from_record(_native.cloud_by_name(text("name", name)))


def clouds() -> list[Cloud]:
    """Every built-in cloud."""
    return [from_record(record) for record in _native.built_in_clouds()]


def from_record(record: _native.Cloud) -> Cloud:
    return Cloud(
        name=record.name,
        authority_host=record.authority_host,
        resource_manager=ResourceManager(
            endpoint=record.resource_manager_endpoint,
            audience=record.audiences.get("resource_manager"),
        ),
        exchange_audience=record.exchange_audience,
        audiences=dict(sorted(record.audiences.items())),
        suffixes=dict(sorted(record.suffixes.items())),
    )
