// Usage: adal RESOURCE [VARIABLE]
//
// Prints, as JSON, the managed-identity token that go-autorest's adal gets, and when adal thinks
// that it expires. VARIABLE names a variable with an endpoint to use, as ARM_MSI_ENDPOINT does for
// the programs of Terraform that are built on adal.
package main

import (
	"encoding/json"
	"log"
	"os"

	"example.com/aztoken/tests/interop/internal/client"
	"github.com/Azure/go-autorest/autorest/adal"
)

func main() {
	if os.Getenv("MSI_ENDPOINT") == "" {
		log.Fatal("set MSI_ENDPOINT, or adal calls IMDS")
	}
	identity, err := managedIdentity(os.Args[1], os.Getenv("AZURE_CLIENT_ID"))
	client.Check(err)
	client.Check(identity.EnsureFresh())
	token := identity.Token()
	result := map[string]any{"token": token.AccessToken, "expires": token.Expires().Unix()}
	client.Check(json.NewEncoder(os.Stdout).Encode(result))
}

func managedIdentity(resource, clientID string) (*adal.ServicePrincipalToken, error) {
	if len(os.Args) > 2 {
		return adal.NewServicePrincipalTokenFromMSI(os.Getenv(os.Args[2]), resource)
	}
	options := adal.ManagedIdentityOptions{ClientID: clientID}
	return adal.NewServicePrincipalTokenFromManagedIdentity(resource, &options)
}
