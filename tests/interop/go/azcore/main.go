// Usage: azcore URL
//
// Prints what an ARM pipeline gets from the URL, with the aztoken credential that the environment
// describes. Its additional tenants are the auxiliary ones.
package main

import (
	"context"
	"net/http"
	"os"

	"example.com/aztoken/azcoreauth"
	"example.com/aztoken/tests/interop/internal/client"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
)

func main() {
	cred := client.Credential()
	manager, err := arm.NewClient("interop", "v1.0.0", azcoreauth.New(cred), &arm.ClientOptions{
		ClientOptions:    azcore.ClientOptions{Cloud: azcoreauth.Cloud(cred)},
		AuxiliaryTenants: cred.AdditionalTenants(),
	})
	client.Check(err)
	request, err := runtime.NewRequest(context.Background(), http.MethodGet, os.Args[1])
	client.Check(err)
	client.Print(manager.Pipeline().Do(request))
}
