package azcoreauth_test

import (
	"errors"
	"testing"

	"example.com/aztoken"
	"example.com/aztoken/azcoreauth"
	"example.com/aztoken/internal/adaptertest"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

var options = policy.TokenRequestOptions{Scopes: []string{adaptertest.Scope}}

func TestTheTokenKeepsItsValueAndTimes(t *testing.T) {
	cred := adaptertest.Start(t).Credential()
	want, err := cred.Token(t.Context(), adaptertest.Scope)
	adaptertest.Check(t, err)
	got, err := azcoreauth.New(cred).GetToken(t.Context(), options)
	adaptertest.Check(t, err)
	if got.Token != want.Value || !got.ExpiresOn.Equal(want.ExpiresOn) || !got.RefreshOn.Equal(want.RefreshOn) {
		t.Errorf("got a token until %v, due at %v; want %v", got.ExpiresOn, got.RefreshOn, want)
	}
}

func TestAFailureKeepsItsKind(t *testing.T) {
	cred := adaptertest.Start(t).Credential(adaptertest.WrongSecret)
	if _, err := azcoreauth.New(cred).GetToken(t.Context(), options); !errors.Is(err, aztoken.ErrRejected) {
		t.Errorf("got %v", err)
	}
}
