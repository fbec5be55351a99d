package aztoken

// ResourceID is an Azure Resource Manager id, in its original spelling. A part that it lacks is
// empty. Compare ids with Equal, since == heeds letter case.
type ResourceID struct {
	ID             string `json:"id"`
	SubscriptionID string `json:"subscription_id"`
	ResourceGroup  string `json:"resource_group"`
	ResourceType   string `json:"resource_type"`
	Name           string `json:"name"`
	// Parent is the id of what it lies directly in. For an extension resource, that is its scope.
	Parent string `json:"parent"`
}

// ParseResourceID reads an id. Its error names the segment at fault.
func ParseResourceID(id string) (ResourceID, error) {
	reply, err := askID(map[string]string{"id": id})
	return reply.ResourceID, err
}

// String is the id.
func (r ResourceID) String() string { return r.ID }

// Child is the id of a child. Its kind is a type, or Namespace/type for another provider's resource.
func (r ResourceID) Child(kind, name string) (ResourceID, error) {
	reply, err := askID(map[string]string{"id": r.ID, "child_type": kind, "child_name": name})
	return reply.ResourceID, err
}

// Equal reports whether other is the same id, in any letter case.
func (r ResourceID) Equal(other string) (bool, error) {
	reply, err := askID(map[string]string{"id": r.ID, "other": other})
	return reply.Equals, err
}

// Contains reports whether other is this id or lies below it.
func (r ResourceID) Contains(other string) (bool, error) {
	reply, err := askID(map[string]string{"id": r.ID, "other": other})
	return reply.Contains, err
}

type idReply struct {
	ResourceID
	Equals   bool `json:"equals"`
	Contains bool `json:"contains"`
}

func askID(args map[string]string) (idReply, error) {
	var reply idReply
	err := DefaultClient().callLocal(operation{name: "id", args: args}, &reply)
	return reply, err
}
