// Package oauth2auth makes an oauth2.TokenSource of an aztoken credential.
package oauth2auth

import (
	"context"
	"slices"

	"example.com/aztoken"
	"golang.org/x/oauth2"
)

// New returns a source of tokens for scopes. Every call runs under ctx, which must last as long as
// the source. It is safe for concurrent use, and its errors are cred's.
//
// Prefer oauth2.Transport to oauth2.NewClient. That adds a cache which keeps a token until it is
// about to expire, so a request then waits for the next one.
func New(ctx context.Context, cred *aztoken.Credential, scopes ...string) oauth2.TokenSource {
	return source{ctx, cred, slices.Clone(scopes)}
}

type source struct {
	ctx    context.Context
	cred   *aztoken.Credential
	scopes []string
}

func (s source) Token() (*oauth2.Token, error) {
	token, err := s.cred.Token(s.ctx, s.scopes...)
	if err != nil {
		return nil, err
	}
	return &oauth2.Token{AccessToken: token.Value, TokenType: "Bearer", Expiry: token.ExpiresOn}, nil
}
