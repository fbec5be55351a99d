// Package terraformauth lets the clients of HashiCorp's go-azure-sdk use an aztoken credential,
// without depending on that SDK.
package terraformauth

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"example.com/aztoken"
	"golang.org/x/oauth2"
)

// Authorizer has the methods of go-azure-sdk's auth.Authorizer and auth.CachingAuthorizer, so it
// needs no auth.NewCachedAuthorizer around it. It is safe for concurrent use, and its errors are
// the credential's.
type Authorizer struct {
	cred   *aztoken.Credential
	scopes []string
	// The last token given out for each tenant. Behind a pointer, fmt does not print them.
	given *sync.Map
}

// New returns an authorizer for one API's scope.
func New(cred *aztoken.Credential, scope string) *Authorizer {
	return &Authorizer{cred, []string{scope}, new(sync.Map)}
}

// Token returns a token of the credential's own tenant. The request is not used, and may be nil.
func (a *Authorizer) Token(ctx context.Context, _ *http.Request) (*oauth2.Token, error) {
	return a.tokenOf(ctx, "")
}

// AuxiliaryTokens returns a token of each tenant that the credential's AdditionalTenants names.
func (a *Authorizer) AuxiliaryTokens(ctx context.Context, _ *http.Request) ([]*oauth2.Token, error) {
	var tokens []*oauth2.Token
	for _, tenant := range a.cred.AdditionalTenants() {
		if tenant == "*" {
			continue
		}
		token, err := a.tokenOf(ctx, tenant)
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, token)
	}
	return tokens, nil
}

// InvalidateCachedTokens passes the tokens that were last given out to the credential's Invalidate.
func (a *Authorizer) InvalidateCachedTokens() error {
	var errs []error
	a.given.Range(func(_, value any) bool {
		errs = append(errs, a.cred.Invalidate(context.Background(), value.(string)))
		return true
	})
	return errors.Join(errs...)
}

func (a *Authorizer) tokenOf(ctx context.Context, tenant string) (*oauth2.Token, error) {
	token, err := a.cred.TokenWith(ctx, aztoken.TokenRequest{Scopes: a.scopes, TenantID: tenant})
	if err != nil {
		return nil, err
	}
	a.given.Store(tenant, token.Value)
	return &oauth2.Token{AccessToken: token.Value, TokenType: "Bearer", Expiry: token.ExpiresOn}, nil
}
