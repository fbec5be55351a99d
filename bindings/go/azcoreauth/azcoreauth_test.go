package azcoreauth_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"example.com/aztoken"
	"example.com/aztoken/azcoreauth"
	"example.com/aztoken/internal/adaptertest"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// Importing arm fills the SDK's cloud tables.
var _ arm.Client

var options = policy.TokenRequestOptions{Scopes: []string{adaptertest.Scope}}

func TestTheTokenKeepsItsValueAndTimes(t *testing.T) {
	cred := adaptertest.Start(t).Credential()
	want, err := cred.Token(t.Context(), adaptertest.Scope)
	adaptertest.Check(t, err)
	got, err := azcoreauth.New(cred).GetToken(t.Context(), options)
	adaptertest.Check(t, err)
	if got.Token != want.Value || !got.ExpiresOn.Equal(want.ExpiresOn) || !got.RefreshOn.Equal(want.RefreshOn) {
		t.Errorf("got a token until %v, due at %v; want %v", got.ExpiresOn, got.RefreshOn, want)
	}
}

func TestAFailureKeepsItsKind(t *testing.T) {
	cred := adaptertest.Start(t).Credential(adaptertest.WrongSecret)
	if _, err := azcoreauth.New(cred).GetToken(t.Context(), options); !errors.Is(err, aztoken.ErrRejected) {
		t.Errorf("got %v", err)
	}
}

func TestEachCloudAgreesWithTheSDKsOwn(t *testing.T) {
	for name, want := range map[string]cloud.Configuration{
		"public":       cloud.AzurePublic,
		"usgovernment": cloud.AzureGovernment,
		"china":        cloud.AzureChina,
	} {
		cred, err := aztoken.New(aztoken.Config{Cloud: name, TenantID: "example.test", ClientID: "app", ClientSecret: "unused"})
		adaptertest.Check(t, err)
		// Older releases of the SDK leave the slash off two audiences.
		manager := want.Services[cloud.ResourceManager]
		manager.Audience = strings.TrimSuffix(manager.Audience, "/") + "/"
		want.Services = map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: manager}
		if got := azcoreauth.Cloud(cred); !reflect.DeepEqual(got, want) {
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
