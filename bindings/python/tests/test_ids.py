import pytest

import aztoken

GROUP = "/subscriptions/s1/resourceGroups/Shop"


def test_a_child_has_its_parts_and_lies_in_its_parent():
    group = aztoken.ResourceId(GROUP)
    child = group.child("A.B/things", "one")
    assert str(child) == GROUP + "/providers/A.B/things/one"
    assert (child.subscription_id, child.resource_group) == ("s1", "Shop")
    assert (child.resource_type, child.name) == ("A.B/things", "one")
    assert group.contains(child)
    assert not child.contains(group)
    assert len({child, group, child.parent, aztoken.ResourceId(GROUP.upper())}) == 2
    assert aztoken.ResourceId("/").parent is None


def test_a_malformed_id_names_the_segment():
    with pytest.raises(aztoken.ConfigError, match="segment 5"):
        aztoken.ResourceId(GROUP + "/..")
