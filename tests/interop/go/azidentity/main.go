// Usage: azidentity environment|workload|app-service SCOPE
//
// Prints a token from one of Microsoft's credentials, which the environment configures.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

func main() {
	cred, err := credential(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	token, err := cred.GetToken(context.Background(), policy.TokenRequestOptions{Scopes: os.Args[2:]})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(token.Token)
}

func credential(kind string) (azcore.TokenCredential, error) {
	switch kind {
	case "environment":
		return azidentity.NewEnvironmentCredential(&azidentity.EnvironmentCredentialOptions{DisableInstanceDiscovery: true})
	case "workload":
		return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{DisableInstanceDiscovery: true})
	case "app-service":
		if os.Getenv("IDENTITY_ENDPOINT") == "" || os.Getenv("IDENTITY_HEADER") == "" {
			return nil, errors.New("set IDENTITY_ENDPOINT and IDENTITY_HEADER, or azidentity calls IMDS")
		}
		var options azidentity.ManagedIdentityCredentialOptions
		if id := os.Getenv("AZURE_CLIENT_ID"); id != "" {
			options.ID = azidentity.ClientID(id)
		}
		return azidentity.NewManagedIdentityCredential(&options)
	}
	return nil, fmt.Errorf("unknown credential %q", kind)
}
