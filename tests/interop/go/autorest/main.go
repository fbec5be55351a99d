// Usage: autorest URL
//
// Prints what an autorest client gets from the URL, with the aztoken credential that the
// environment describes. Its additional tenants are the auxiliary ones.
package main

import (
	"context"
	"net/http"
	"os"
	"time"

	"example.com/aztoken/autorestauth"
	"example.com/aztoken/tests/interop/internal/client"
	"github.com/Azure/go-autorest/autorest"
	"github.com/Azure/go-autorest/autorest/azure"
)

func main() {
	cred := client.Credential()
	scope, err := cred.ScopeFor(context.Background(), "resource_manager")
	client.Check(err)
	manager := autorest.NewClientWithUserAgent("interop")
	manager.Authorizer = autorestauth.New(cred, scope, cred.AdditionalTenants()...)
	manager.RetryDuration = time.Millisecond
	request, err := http.NewRequest(http.MethodGet, os.Args[1], nil)
	client.Check(err)
	client.Print(manager.Send(request, azure.DoRetryWithRegistration(manager)))
}
