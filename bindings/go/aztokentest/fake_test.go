package aztokentest_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"example.com/aztoken"
	"example.com/aztoken/aztokentest"
)

const (
	scope       = "api://test/.default"
	otherTenant = "33333333-3333-4333-8333-333333333333"
	otherClient = "44444444-4444-4444-8444-444444444444"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func token(t *testing.T, credential *aztoken.Credential) string {
	t.Helper()
	token, err := credential.Token(t.Context(), scope)
	check(t, err)
	return token.Value
}

func expectRequests(t *testing.T, fake *aztokentest.Fake, want ...aztokentest.Request) {
	t.Helper()
	if got := fake.Requests(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestEqualCredentialsCostOneRequest(t *testing.T) {
	fake := aztokentest.New(t)
	token(t, fake.Credential())
	expectRequests(t, fake, aztokentest.Request{
		TenantID: aztokentest.TenantID, ClientID: aztokentest.ClientID, ClientSecret: aztokentest.ClientSecret,
		Scopes: []string{scope}, Token: token(t, fake.Credential()),
	})
}

func TestEachKindOfSettingsReachesTheFake(t *testing.T) {
	const jwt = "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJ0ZXN0In0.c2lnbmF0dXJl"
	callback := func(context.Context, string) (string, error) { return jwt, nil }
	app := aztokentest.Request{TenantID: otherTenant, ClientID: otherClient, Assertion: jwt}
	for name, test := range map[string]struct {
		config aztoken.Config
		want   aztokentest.Request
	}{
		"a federated token": {aztoken.Config{TenantID: otherTenant, ClientID: otherClient, FederatedToken: jwt}, app},
		"a callback":        {aztoken.Config{TenantID: otherTenant, ClientID: otherClient, AssertionCallback: callback, CallbackKey: "key"}, app},
		"AD FS": {
			aztoken.Config{AuthorityHost: "https://localhost:1", TenantID: "adfs", ClientID: otherClient, ClientSecret: "secret"},
			aztokentest.Request{TenantID: "adfs", ClientID: otherClient, ClientSecret: "secret"},
		},
		"a user-assigned identity": {
			aztoken.Config{Source: aztoken.ManagedIdentity, TenantID: otherTenant, ClientID: otherClient},
			aztokentest.Request{TenantID: otherTenant, ClientID: otherClient},
		},
		"a system-assigned identity": {
			aztoken.Config{Source: aztoken.ManagedIdentity, SystemAssigned: true},
			aztokentest.Request{TenantID: aztokentest.TenantID, ClientID: aztokentest.ClientID},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake := aztokentest.New(t)
			credential, err := fake.Client().New(t.Context(), test.config)
			check(t, err)
			test.want.Scopes, test.want.Token = []string{scope}, token(t, credential)
			expectRequests(t, fake, test.want)
		})
	}
}

func TestAManagedIdentitysTokenIsItsAppsAssertion(t *testing.T) {
	fake := aztokentest.New(t)
	token(t, fake.Credential(aztoken.Config{Source: aztoken.ManagedIdentityFederation, ManagedIdentityClientID: otherClient}))
	if got := fake.Requests(); len(got) != 2 || got[0].ClientID != otherClient || got[1].Assertion != got[0].Token {
		t.Errorf("got %+v", got)
	}
}

func TestASuppliedTokenIsStillServed(t *testing.T) {
	fake := aztokentest.New(t)
	supplied := token(t, fake.Credential())
	credential, err := fake.Client().New(t.Context(), aztoken.Config{AccessToken: supplied})
	check(t, err)
	if token(t, credential) != supplied {
		t.Error("got another token")
	}
}

func TestACredentialKeepsItsCloudAndItsChecks(t *testing.T) {
	fake := aztokentest.New(t)
	for _, config := range []aztoken.Config{{Cloud: "AzureChinaCloud"}, {AuthorityHost: "https://login.chinacloudapi.cn"}} {
		credential := fake.Credential(config)
		token(t, credential)
		_, err := credential.Token(t.Context(), "https://vault.azure.net/.default")
		if credential.Cloud().Name != "china" || !errors.Is(err, aztoken.ErrConfig) {
			t.Errorf("%v gave %v and %v", config, credential, err)
		}
	}
}

func TestBadSettingsAndSignInsAreRefused(t *testing.T) {
	client := aztokentest.New(t).Client()
	for _, config := range []aztoken.Config{{ClientSecret: "without ids"}, {Source: aztoken.AzureCLI}, {Source: aztoken.AzureDeveloperCLI}} {
		if _, err := client.New(t.Context(), config); !errors.Is(err, aztoken.ErrConfig) {
			t.Errorf("%v gave %v", config, err)
		}
	}
}

func TestAnAPICanRefuseATokenAndTellWhoseTheNextIs(t *testing.T) {
	fake := aztokentest.New(t)
	credential := fake.Credential(aztoken.Config{ClientID: otherClient})
	revoked := token(t, credential)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, ok := fake.Issued(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if !ok || request.ClientID != otherClient || request.Token == revoked {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer api.Close()
	transport, err := aztoken.NewTransport(credential, aztoken.TransportOptions{Scopes: []string{scope}, Hosts: []string{api.Listener.Addr().String()}})
	check(t, err)
	response, err := (&http.Client{Transport: transport}).Get(api.URL)
	check(t, err)
	response.Body.Close()
	if _, ok := fake.Issued("made up"); ok || response.StatusCode != http.StatusOK {
		t.Errorf("got %s; a made-up token is known: %t", response.Status, ok)
	}
}

func TestTheEndOfATestClosesItsCredentials(t *testing.T) {
	var credential *aztoken.Credential
	t.Run("a test", func(t *testing.T) {
		credential = aztokentest.New(t).Credential(aztoken.Config{KeepWarm: []string{scope}})
		token(t, credential)
	})
	if _, err := credential.Token(t.Context(), scope); !errors.Is(err, aztoken.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
