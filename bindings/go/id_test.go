package aztoken

import (
	"strings"
	"testing"
)

func TestAChildIDHasItsPartsAndLiesInItsParent(t *testing.T) {
	group := must(ParseResourceID("/subscriptions/s1/resourceGroups/Shop"))
	child := must(group.Child("A.B/things", "one"))
	equal(t, "child", child, ResourceID{group.ID + "/providers/A.B/things/one", "s1", "Shop", "A.B/things", "one", group.ID})
	equal(t, "group contains child", must(group.Contains(child.ID)), true)
	equal(t, "child contains group", must(child.Contains(group.ID)), false)
	equal(t, "equal in upper case", must(group.Equal(strings.ToUpper(group.ID))), true)
	equal(t, "equal to child", must(group.Equal(child.ID)), false)
}

func TestAMalformedIDNamesTheSegment(t *testing.T) {
	expectError(t, errorOf(ParseResourceID("/subscriptions/..")), ErrConfig, "segment 2")
}
