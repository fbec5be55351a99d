// Package azcoreauth lets the clients of the Azure SDK for Go use an aztoken credential.
package azcoreauth

import (
	"context"
	"strings"

	"example.com/aztoken"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// New returns what a client's constructor takes in place of an azidentity credential. It is safe
// for concurrent use, and its errors are cred's.
func New(cred *aztoken.Credential) azcore.TokenCredential {
	return credential{cred}
}

type credential struct{ cred *aztoken.Credential }

func (c credential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := c.cred.TokenWith(ctx, aztoken.TokenRequest{
		Scopes:    options.Scopes,
		TenantID:  options.TenantID,
		Claims:    options.Claims,
		EnableCAE: options.EnableCAE,
	})
	if err != nil {
		return azcore.AccessToken{}, err
	}
	return azcore.AccessToken{Token: token.Value, ExpiresOn: token.ExpiresOn, RefreshOn: token.RefreshOn}, nil
}

// Cloud returns cred's authority and Resource Manager, for a client's options. Without it, the SDK
// assumes the public cloud. The caller owns the result, and may add other services to it.
func Cloud(cred *aztoken.Credential) cloud.Configuration {
	manager := cred.Cloud().ResourceManager
	return cloud.Configuration{
		ActiveDirectoryAuthorityHost: strings.TrimSuffix(cred.AuthorityHost(), "/") + "/",
		Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Audience: manager.Audience, Endpoint: manager.Endpoint},
		},
	}
}
