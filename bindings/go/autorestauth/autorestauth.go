// Package autorestauth lets go-autorest clients use an aztoken credential.
package autorestauth

import (
	"net/http"
	"slices"

	"example.com/aztoken"
	"github.com/Azure/go-autorest/autorest"
)

// New returns an authorizer that gives each request a token for scope, under the request's context.
// It also sends a token of up to three auxiliary tenants, which cred's AdditionalTenants must allow.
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
	wanted := aztoken.TokenRequest{Scopes: a.scopes}
	token, err := a.cred.TokenWith(request.Context(), wanted)
	var auxiliary string
	if err == nil && len(a.auxiliaryTenants) > 0 {
		auxiliary, err = a.cred.AuxiliaryHeader(request.Context(), wanted, a.auxiliaryTenants...)
	}
	if err != nil {
		return request, refreshError{err}
	}
	headers := []autorest.PrepareDecorator{autorest.WithBearerAuthorization(token.Value)}
	if auxiliary != "" {
		headers = append(headers, autorest.WithHeader(aztoken.AuxiliaryHeaderName, auxiliary))
	}
	return autorest.Prepare(request, headers...)
}

// refreshError has the methods of adal.TokenRefreshError. Autorest retries any other error for
// minutes, although the credential has already made the retries that could help.
type refreshError struct{ error }

func (refreshError) Response() *http.Response { return nil }

func (e refreshError) Unwrap() error { return e.error }
