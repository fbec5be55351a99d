package terraformauth_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.com/aztoken"
	"example.com/aztoken/internal/adaptertest"
	"example.com/aztoken/terraformauth"
	"golang.org/x/oauth2"
)

const otherTenant = "7e4a4700-0000-4000-8000-0000000000ff"

// The methods of go-azure-sdk's auth.CachingAuthorizer, which embeds auth.Authorizer.
var _ interface {
	Token(context.Context, *http.Request) (*oauth2.Token, error)
	AuxiliaryTokens(context.Context, *http.Request) ([]*oauth2.Token, error)
	InvalidateCachedTokens() error
} = (*terraformauth.Authorizer)(nil)

func start(t *testing.T, tenants ...string) (*adaptertest.Emulator, *terraformauth.Authorizer) {
	emulator := adaptertest.Start(t)
	emulator.AddApp(otherTenant, emulator.ClientID)
	cred := emulator.Credential(func(config *aztoken.Config) { config.AdditionalTenants = tenants })
	return emulator, terraformauth.New(cred, adaptertest.Scope)
}

// tokens returns the primary token, then the auxiliary ones.
func tokens(t *testing.T, authorizer *terraformauth.Authorizer) []*oauth2.Token {
	t.Helper()
	primary, err := authorizer.Token(t.Context(), nil)
	adaptertest.Check(t, err)
	auxiliary, err := authorizer.AuxiliaryTokens(t.Context(), nil)
	adaptertest.Check(t, err)
	return append([]*oauth2.Token{primary}, auxiliary...)
}

func TestEachNamedTenantGetsAToken(t *testing.T) {
	emulator, authorizer := start(t, otherTenant, "*")
	got := tokens(t, authorizer)
	if len(got) != 2 {
		t.Fatalf("got %d tokens", len(got))
	}
	for i, tenant := range []string{emulator.TenantID, otherTenant} {
		emulator.Expect(got[i].AccessToken, emulator.ClaimsIn(tenant))
		if got[i].Expiry.IsZero() || !got[i].Valid() {
			t.Errorf("the expiry is %v", got[i].Expiry)
		}
	}
}

func TestInvalidatingReplacesEveryTokenThatWasGivenOut(t *testing.T) {
	emulator, authorizer := start(t, otherTenant)
	adaptertest.Check(t, authorizer.InvalidateCachedTokens())
	emulator.ExpectRequests(0)

	before := tokens(t, authorizer)
	adaptertest.Check(t, authorizer.InvalidateCachedTokens())
	for i, token := range tokens(t, authorizer) {
		if token.AccessToken == before[i].AccessToken {
			t.Errorf("token %d is the same", i)
		}
	}
	emulator.ExpectRequests(4)
}

func TestAnAuxiliaryTenantsFailureKeepsItsKind(t *testing.T) {
	_, authorizer := start(t, otherTenant, "unknown.example.test")
	if got, err := authorizer.AuxiliaryTokens(t.Context(), nil); got != nil || !errors.Is(err, aztoken.ErrRejected) {
		t.Errorf("got %d tokens, and %v", len(got), err)
	}
}

func TestPrintingRevealsNoSecret(t *testing.T) {
	emulator, authorizer := start(t)
	token := tokens(t, authorizer)[0].AccessToken
	for _, verb := range []string{"%v", "%+v", "%#v", "%s"} {
		if text := fmt.Sprintf(verb, authorizer); strings.Contains(text, token) || strings.Contains(text, emulator.ClientSecret) {
			t.Errorf("%s reveals a secret", verb)
		}
	}
}
