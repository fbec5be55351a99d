// Package autorestauth lets go-autorest clients use an aztoken credential.
package autorestauth

import (
	"net/http"
	"slices"
	"strings"

	"example.com/aztoken"
	"github.com/Azure/go-autorest/autorest"
)

const auxiliaryHeader = "x-ms-authorization-auxiliary"

// New returns an authorizer that gives each request a token for scope, under the request's context.
// It also sends a token of each auxiliary tenant, which cred's AdditionalTenants must allow.
// It is safe for concurrent use, and its errors wrap cred's.
func New(cred *aztoken.Credential, scope string, auxiliaryTenants ...string) autorest.Authorizer {
	return authorizer{cred, []string{scope}, slices.Clone(auxiliaryTenants)}
}

type authorizer struct {
	cred             *aztoken.Credential
	scopes           []string
	auxiliaryTenants []string
}

func (a authorizer) WithAuthorization() autorest.PrepareDecorator {
	return func(previous autorest.Preparer) autorest.Preparer {
		return autorest.PreparerFunc(func(request *http.Request) (*http.Request, error) {
			request, err := previous.Prepare(request)
			if err != nil {
				return request, err
			}
			return a.authorize(request)
		})
	}
}

func (a authorizer) authorize(request *http.Request) (*http.Request, error) {
	var bearers []string
	for _, tenant := range append([]string{""}, a.auxiliaryTenants...) {
		token, err := a.cred.TokenWith(request.Context(), aztoken.TokenRequest{Scopes: a.scopes, TenantID: tenant})
		if err != nil {
			return request, refreshError{err}
		}
		bearers = append(bearers, "Bearer "+token.Value)
	}
	headers := []autorest.PrepareDecorator{autorest.WithHeader("Authorization", bearers[0])}
	if len(bearers) > 1 {
		headers = append(headers, autorest.WithHeader(auxiliaryHeader, strings.Join(bearers[1:], ", ")))
	}
	return autorest.Prepare(request, headers...)
}

// refreshError has the methods of adal.TokenRefreshError. Autorest retries any other error for
// minutes, although the credential has already made the retries that could help.
type refreshError struct{ error }

func (refreshError) Response() *http.Response { return nil }

func (e refreshError) Unwrap() error { return e.error }
