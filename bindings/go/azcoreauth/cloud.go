package azcoreauth

import (
	"strings"

	"example.com/aztoken"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
)

// Cloud returns cred's authority, Resource Manager and data-plane services, for a client's options.
// Without it, the SDK assumes the public cloud. A service that cred's cloud does not know has no
// entry. The caller owns the result, and may add other services to it.
func Cloud(cred *aztoken.Credential) cloud.Configuration {
	return cloud.Configuration{
		ActiveDirectoryAuthorityHost: strings.TrimSuffix(cred.AuthorityHost(), "/") + "/",
		Services:                     services(cred.Cloud()),
	}
}

// services uses the names under which the SDK's packages look themselves up. They are spelled out,
// since importing a package for its constant would make every user depend on that package.
func services(known aztoken.Cloud) map[cloud.ServiceName]cloud.ServiceConfiguration {
	services := map[cloud.ServiceName]cloud.ServiceConfiguration{}
	add := func(audience, endpoint string, names ...cloud.ServiceName) {
		if audience == "" && endpoint == "" {
			return
		}
		for _, name := range names {
			services[name] = cloud.ServiceConfiguration{Audience: audience, Endpoint: endpoint}
		}
	}
	// azquery reads metrics through Resource Manager.
	add(known.ResourceManager.Audience, known.ResourceManager.Endpoint, cloud.ResourceManager, "azqueryMetrics")
	add(known.Audiences["app_configuration"], "", "data/azappconfig")
	add(known.Audiences["container_registry"], "", "azcontainerregistry")
	// aztables uses its entry's audience for Cosmos DB accounts. For Storage it has a fixed one.
	add(known.Audiences["cosmos_db"], "", "cosmosDB", "data/aztables")
	add(known.Audiences["monitor"], "", "ingestion/azlogs", "azingest")
	// The audience of Log Analytics is also its address, unless a custom cloud gives an id there.
	if logs := known.Audiences["log_analytics"]; strings.HasPrefix(logs, "https://") {
		add(logs, strings.TrimSuffix(logs, "/")+"/v1", "query/azlogs", "azqueryLogs")
	}
	return services
}
