"""Azure Resource Manager's ids."""

from __future__ import annotations

from . import _arguments, _native
from ._failures import translating


class ResourceId:
    """An id in its original spelling. Ids compare without letter case; `None` is a missing part."""

    __slots__ = ("_parts",)

    def __init__(self, text: str) -> None:
        with translating:
            self._parts: dict[str, str | None] = _native.id_parts(_arguments.text("id", text))

    @property
    def subscription_id(self) -> str | None:
        """The subscription that it lies in."""
        return self._parts["subscription_id"]

    @property
    def resource_group(self) -> str | None:
        """The resource group that it lies in."""
        return self._parts["resource_group"]

    @property
    def resource_type(self) -> str | None:
        """Its type, such as `Microsoft.ContainerService/managedClusters`."""
        return self._parts["resource_type"]

    @property
    def name(self) -> str | None:
        """Its last name."""
        return self._parts["name"]

    @property
    def parent(self) -> ResourceId | None:
        """What it lies directly in. For an extension resource, that is its scope."""
        parent = self._parts["parent"]
        return None if parent is None else ResourceId(parent)

    def child(self, kind: str, name: str) -> ResourceId:
        """`kind` is a type, or `Namespace/type` for a resource of another provider."""
        kind, name = _arguments.text("kind", kind), _arguments.text("name", name)
        with translating:
            return ResourceId(_native.id_child(str(self), kind, name))

    def contains(self, other: ResourceId | str) -> bool:
        """Whether `other` is this or lies below it."""
        with translating:
            return _native.id_contains(str(self), _arguments.text("other", str(other)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ResourceId):
            return NotImplemented
        return _native.id_equals(str(self), str(other))

    def __hash__(self) -> int:
        return hash(str(self).casefold())

    def __str__(self) -> str:
        return str(self._parts["id"])

    def __repr__(self) -> str:
        return f"ResourceId({str(self)!r})"
