package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/aztoken"
	"example.com/aztoken/internal/adaptertest"
)

// fixture is a controller beside an emulator, and an ARM that records each subscription's token.
type fixture struct {
	*adaptertest.Emulator
	controller
	configs []providerConfig
	tokens  sync.Map
}

func start(t *testing.T) *fixture {
	f := &fixture{Emulator: adaptertest.Start(t)}
	arm := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		f.tokens.Store(path.Base(request.URL.Path), strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "))
	}))
	t.Cleanup(arm.Close)
	f.controller = controller{aztoken.NewClient(aztoken.ClientOptions{}), filepath.Join(t.TempDir(), "providers.json"), f.URL, arm.URL}
	for digit, cloud := range map[string]string{"1": "public", "2": "usgovernment", "3": "china"} {
		tenant, client := "7e4a4700-0000-4000-8000-00000000010"+digit, "c11e4700-0000-4000-8000-00000000010"+digit
		f.AddApp(tenant, client)
		f.configs = append(f.configs, providerConfig{cloud, cloud, tenant, client, f.ClientSecret, cloud})
	}
	return f
}

func (f *fixture) reconcileConfigs(t *testing.T) error {
	data, err := json.Marshal(f.configs)
	adaptertest.Check(t, err)
	adaptertest.Check(t, os.WriteFile(f.configFile, data, 0o600))
	f.tokens.Clear()
	return f.reconcileAll(t.Context())
}

func (f *fixture) expectOwnTokens(t *testing.T, configs []providerConfig) {
	t.Helper()
	audiences := map[string]string{
		"public":       "https://management.core.windows.net/",
		"usgovernment": "https://management.core.usgovcloudapi.net/",
		"china":        "https://management.core.chinacloudapi.cn/",
	}
	for _, config := range configs {
		token, sent := f.tokens.Load(config.SubscriptionID)
		if !sent {
			t.Fatalf("%s was not reconciled", config.Name)
		}
		f.Expect(token.(string), adaptertest.Claims{TenantID: config.TenantID, ClientID: config.ClientID, Audience: audiences[config.Cloud]})
	}
}

func TestEachConfigCostsOneTokenRequestHoweverOftenItIsReconciled(t *testing.T) {
	f := start(t)
	for range 20 {
		adaptertest.Check(t, f.reconcileConfigs(t))
	}
	f.expectOwnTokens(t, f.configs)
	f.ExpectRequests(len(f.configs))
	if stats := f.client.Stats(); stats.Entries != len(f.configs) {
		t.Errorf("the controller's client has %+v", stats)
	}
}

func TestAConfigThatTurnsBadFailsAloneAndAtOnce(t *testing.T) {
	f := start(t)
	adaptertest.Check(t, f.reconcileConfigs(t))
	for secret, want := range map[string]error{"wrong": aztoken.ErrRejected, "": aztoken.ErrConfig} {
		f.configs[0].ClientSecret = secret
		if err := f.reconcileConfigs(t); !errors.Is(err, want) {
			t.Errorf("with the secret %q, got %v", secret, err)
		}
		if _, sent := f.tokens.Load(f.configs[0].SubscriptionID); sent {
			t.Error("the bad config reached ARM")
		}
		f.expectOwnTokens(t, f.configs[1:])
	}
}
