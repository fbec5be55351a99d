package aztoken

import (
	"context"
	"encoding/json"
	"maps"
	"strings"
	"sync"
	"unique"
)

// Cloud is where one Azure cloud's services are. A value that is not known is empty or absent.
type Cloud struct {
	Name string `json:"name"`
	// AuthorityHost is the URL of the cloud's own authority.
	AuthorityHost   string          `json:"authority_host"`
	ResourceManager ResourceManager `json:"resource_manager"`
	// ExchangeAudience is the audience that a federated assertion must have.
	ExchangeAudience string `json:"exchange_audience"`
	// Audiences has the tokens' audience for each service, such as "key_vault".
	Audiences map[string]string `json:"audiences"`
	// Suffixes has the DNS suffix for each service.
	Suffixes map[string]string `json:"suffixes"`
}

// ResourceManager is a cloud's Azure Resource Manager (ARM).
type ResourceManager struct {
	Endpoint string `json:"endpoint"`
	Audience string `json:"audience"`
}

// LookupCloud finds a built-in cloud by any tool's name for it.
func LookupCloud(name string) (Cloud, error) {
	var cloud Cloud
	if err := DefaultClient().callLocal(operation{name: "cloud", args: map[string]string{"name": name}}, &cloud); err != nil {
		return Cloud{}, err
	}
	return cloud.known(), nil
}

// Clouds lists the built-in clouds.
func Clouds() ([]Cloud, error) {
	var reply struct{ Clouds []Cloud }
	if err := DefaultClient().callLocal(operation{name: "clouds"}, &reply); err != nil {
		return nil, err
	}
	for i, cloud := range reply.Clouds {
		reply.Clouds[i] = cloud.known()
	}
	return reply.Clouds, nil
}

// packedCloud is a cloud as JSON. Credentials share one copy, and decode it only when it is asked for.
// The result of open has only a built-in cloud's name, which [packedCloud.complete] replaces.
type packedCloud struct{ text unique.Handle[string] }

func (p *packedCloud) UnmarshalJSON(text []byte) error {
	p.text = unique.Make(string(text))
	return nil
}

// builtInClouds has the whole packedCloud for each name that has been seen.
var builtInClouds sync.Map

// complete looks up a cloud of which there is only the name, once for the process.
func (p *packedCloud) complete(ctx context.Context, client *Client) error {
	name := *p
	if !strings.HasPrefix(name.text.Value(), `"`) {
		return nil
	}
	if whole, isKnown := builtInClouds.Load(name); isKnown {
		*p = whole.(packedCloud)
		return nil
	}
	err := client.call(ctx, operation{name: "cloud", args: map[string]json.RawMessage{"name": []byte(name.text.Value())}}, p)
	if err == nil {
		builtInClouds.Store(name, *p)
	}
	return err
}

func (p packedCloud) unpack() (cloud Cloud) {
	if p != (packedCloud{}) {
		// The backend wrote it as it writes the clouds that LookupCloud reads.
		_ = json.Unmarshal([]byte(p.text.Value()), &cloud)
	}
	return cloud.known()
}

// known leaves out the services that were null.
func (c Cloud) known() Cloud {
	for _, table := range []*map[string]string{&c.Audiences, &c.Suffixes} {
		maps.DeleteFunc(*table, func(_, value string) bool { return value == "" })
	}
	return c
}
