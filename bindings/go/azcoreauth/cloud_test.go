package azcoreauth_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"example.com/aztoken"
	"example.com/aztoken/azcoreauth"
	"example.com/aztoken/internal/adaptertest"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
)

// Importing arm fills the SDK's cloud tables.
var _ arm.Client

type services = map[cloud.ServiceName]cloud.ServiceConfiguration

func configuration(t *testing.T, name string) cloud.Configuration {
	t.Helper()
	cred, err := aztoken.New(aztoken.Config{Cloud: name, TenantID: "example.test", ClientID: "app", ClientSecret: "unused"})
	adaptertest.Check(t, err)
	return azcoreauth.Cloud(cred)
}

func TestTheAuthorityAndResourceManagerAgreeWithTheSDKsOwn(t *testing.T) {
	for name, want := range map[string]cloud.Configuration{
		"public":       cloud.AzurePublic,
		"usgovernment": cloud.AzureGovernment,
		"china":        cloud.AzureChina,
	} {
		// Older releases of the SDK leave the slash off two audiences.
		manager := want.Services[cloud.ResourceManager]
		manager.Audience = strings.TrimSuffix(manager.Audience, "/") + "/"
		got := configuration(t, name)
		if got.ActiveDirectoryAuthorityHost != want.ActiveDirectoryAuthorityHost || got.Services[cloud.ResourceManager] != manager {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestDataPlaneServicesAreThoseOfTheCredentialsCloud(t *testing.T) {
	manager := cloud.ServiceConfiguration{Audience: "https://management.core.chinacloudapi.cn/", Endpoint: "https://management.chinacloudapi.cn"}
	logs := cloud.ServiceConfiguration{Audience: "https://api.loganalytics.azure.cn", Endpoint: "https://api.loganalytics.azure.cn/v1"}
	want := services{
		cloud.ResourceManager: manager,
		"azqueryMetrics":      manager,
		"azqueryLogs":         logs,
		"query/azlogs":        logs,
		"ingestion/azlogs":    {Audience: "https://monitor.azure.cn/"},
		"azingest":            {Audience: "https://monitor.azure.cn/"},
		"azcontainerregistry": {Audience: "https://containerregistry.azure.net"},
		"data/azappconfig":    {Audience: "https://azconfig.azure.cn"},
	}
	got := configuration(t, "china").Services
	for name, service := range want {
		if got[name] != service {
			t.Errorf("%s: got %v, want %v", name, got[name], service)
		}
	}
	public := configuration(t, "public").Services
	for _, name := range []cloud.ServiceName{"cosmosDB", "data/aztables"} {
		if public[name].Audience != "https://cosmos.azure.com" || got[name] == public[name] {
			t.Errorf("%s: got %v, and %v in China", name, public[name], got[name])
		}
	}
}

func TestAServiceThatTheCloudDoesNotKnowHasNoEntry(t *testing.T) {
	for name, want := range map[string][]cloud.ServiceName{"bleu": {"azqueryMetrics", cloud.ResourceManager}, "govsg": nil} {
		if got := slices.Sorted(maps.Keys(configuration(t, name).Services)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestTheCloudHasTheAuthorityInUse(t *testing.T) {
	emulator := adaptertest.Start(t)
	if got := azcoreauth.Cloud(emulator.Credential()).ActiveDirectoryAuthorityHost; got != emulator.URL+"/" {
		t.Errorf("got %s", got)
	}
}
