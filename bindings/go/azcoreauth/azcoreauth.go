// Package azcoreauth lets the clients of the Azure SDK for Go use an aztoken credential.
package azcoreauth

import (
	"context"

	"example.com/aztoken"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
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
