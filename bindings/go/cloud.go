package aztoken

import "maps"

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
	if err := callLocal(operation{name: "cloud", args: map[string]string{"name": name}}, &cloud); err != nil {
		return Cloud{}, err
	}
	return cloud.known(), nil
}

// Clouds lists the built-in clouds.
func Clouds() ([]Cloud, error) {
	var reply struct{ Clouds []Cloud }
	if err := callLocal(operation{name: "clouds"}, &reply); err != nil {
		return nil, err
	}
	for i, cloud := range reply.Clouds {
		reply.Clouds[i] = cloud.known()
	}
	return reply.Clouds, nil
}

// known is a copy with its own maps, which lack the services that were null.
func (c Cloud) known() Cloud {
	for _, table := range []*map[string]string{&c.Audiences, &c.Suffixes} {
		*table = maps.Clone(*table)
		maps.DeleteFunc(*table, func(_, value string) bool { return value == "" })
	}
	return c
}
