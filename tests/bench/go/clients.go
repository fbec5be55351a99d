package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"

	"example.com/aztoken"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

const scope = "https://management.azure.com/.default"

// lastToken also keeps the compiler from dropping a token that nothing reads.
var lastToken string

var config = aztoken.Config{
	Source:        aztoken.ClientSecret,
	TenantID:      emulator("TENANT_ID"),
	ClientID:      emulator("CLIENT_ID"),
	ClientSecret:  emulator("CLIENT_SECRET"),
	AuthorityHost: emulator("HTTPS_URL"),
	CAFile:        emulator("CA_FILE"),
}

// ourHit builds a credential, and returns a function that gets its token.
func ourHit(clientID string) func() {
	config := config
	config.ClientID = clientID
	credential := must(aztoken.New(config))
	ctx := context.Background()
	return func() {
		token, err := credential.Token(ctx, scope)
		check(err)
		lastToken = token.Value
	}
}

// peerTransport serves all of azidentity's credentials, which is its best case. Like ours, it trusts
// the system's roots beside the emulator's.
var peerTransport = sync.OnceValue(func() *http.Transport {
	roots := must(x509.SystemCertPool())
	roots.AppendCertsFromPEM(must(os.ReadFile(emulator("CA_FILE"))))
	return &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
})

// peerHit is ourHit for azidentity.
func peerHit(clientID string) func() {
	credential := must(azidentity.NewClientSecretCredential(
		emulator("TENANT_ID"), clientID, emulator("CLIENT_SECRET"),
		&azidentity.ClientSecretCredentialOptions{
			ClientOptions: azcore.ClientOptions{
				Cloud:     cloud.Configuration{ActiveDirectoryAuthorityHost: emulator("HTTPS_URL")},
				Transport: &http.Client{Transport: peerTransport()},
			},
			DisableInstanceDiscovery: true,
		},
	))
	ctx := context.Background()
	options := policy.TokenRequestOptions{Scopes: []string{scope}}
	return func() {
		token, err := credential.GetToken(ctx, options)
		check(err)
		lastToken = token.Token
	}
}

func requestCount() int {
	url := emulator("HTTP_URL") + "/_emulator/counts"
	reply := must(http.Post(url, "application/json", strings.NewReader("{}")))
	defer reply.Body.Close()
	var counts struct {
		Requests int `json:"request_count"`
	}
	check(json.NewDecoder(reply.Body).Decode(&counts))
	if counts.Requests == 0 {
		log.Fatalf("the emulator counted no request (%s)", reply.Status)
	}
	return counts.Requests
}

func emulator(field string) string {
	value := os.Getenv("EMULATOR_" + field)
	if value == "" {
		log.Fatalf("EMULATOR_%s is not set: run `make bench`", field)
	}
	return value
}
