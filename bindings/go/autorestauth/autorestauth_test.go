package autorestauth_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"example.com/aztoken"
	"example.com/aztoken/autorestauth"
	"example.com/aztoken/internal/adaptertest"
	"github.com/Azure/go-autorest/autorest"
)

const auxiliaryHeader = "x-ms-authorization-auxiliary"

func prepare(ctx context.Context, cred *aztoken.Credential, tenants ...string) (*http.Request, error) {
	authorizer := autorestauth.New(cred, adaptertest.Scope, tenants...)
	return autorest.Prepare(new(http.Request).WithContext(ctx), authorizer.WithAuthorization())
}

func TestOnlyTheAuxiliaryTenantsThatWereAskedForAreSent(t *testing.T) {
	emulator := adaptertest.Start(t)
	tenants := []string{"7e4a4700-0000-4000-8000-0000000000f1", "7e4a4700-0000-4000-8000-0000000000f2"}
	for _, tenant := range tenants {
		emulator.AddApp(tenant, emulator.ClientID)
	}
	cred := emulator.Credential(func(config *aztoken.Config) { config.AdditionalTenants = tenants })

	for count := range len(tenants) + 1 {
		request, err := prepare(t.Context(), cred, tenants[:count]...)
		adaptertest.Check(t, err)
		bearers := strings.Join(append(request.Header.Values("Authorization"), request.Header.Values(auxiliaryHeader)...), ", ")
		tokens := strings.Split(strings.TrimPrefix(bearers, "Bearer "), ", Bearer ")
		if len(tokens) != count+1 {
			t.Fatalf("got %d tokens for %d auxiliary tenants", len(tokens), count)
		}
		for i, tenant := range append([]string{emulator.TenantID}, tenants[:count]...) {
			emulator.Expect(tokens[i], emulator.ClaimsIn(tenant))
		}
	}
	emulator.ExpectRequests(3)
}

func TestAFailureKeepsItsKindAndIsNotRetried(t *testing.T) {
	_, err := prepare(t.Context(), adaptertest.Start(t).Credential(adaptertest.WrongSecret))
	if !errors.Is(err, aztoken.ErrRejected) || !autorest.IsTokenRefreshError(err) {
		t.Errorf("got %v", err)
	}
}

func TestATenantThatIsNotAllowedLeavesTheRequestWithoutTokens(t *testing.T) {
	request, err := prepare(t.Context(), adaptertest.Start(t).Credential(), "other.example.test")
	if !errors.Is(err, aztoken.ErrConfig) || len(request.Header) != 0 {
		t.Errorf("got %v, and %d headers", err, len(request.Header))
	}
}

func TestTheRequestsContextEndsTheWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := prepare(ctx, adaptertest.Start(t).Credential()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
