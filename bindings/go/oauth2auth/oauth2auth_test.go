package oauth2auth_test

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"example.com/aztoken"
	"example.com/aztoken/internal/adaptertest"
	"example.com/aztoken/oauth2auth"
	"golang.org/x/oauth2"
)

func TestAnAPIAcceptsWhatOAuth2sTransportSends(t *testing.T) {
	emulator := adaptertest.Start(t)
	source := oauth2auth.New(t.Context(), emulator.Credential(), adaptertest.Scope)
	client := http.Client{Transport: &oauth2.Transport{Source: source}}
	for range 2 {
		response, err := client.Get(emulator.URL + "/resource?audience=" + adaptertest.Audience)
		adaptertest.Check(t, err)
		response.Body.Close()
		if response.StatusCode != http.StatusOK {
			t.Error(response.Status)
		}
	}
	emulator.ExpectRequests(1 + 2)
}

func TestTheTokenKeepsItsExpiry(t *testing.T) {
	cred := adaptertest.Start(t).Credential()
	want, err := cred.Token(t.Context(), adaptertest.Scope)
	adaptertest.Check(t, err)
	got, err := oauth2auth.New(t.Context(), cred, adaptertest.Scope).Token()
	adaptertest.Check(t, err)
	if !got.Valid() || !got.Expiry.Equal(want.ExpiresOn) {
		t.Errorf("got %v, want %v", got.Expiry, want.ExpiresOn)
	}
}

func TestAFailureKeepsItsKind(t *testing.T) {
	cred := adaptertest.Start(t).Credential(adaptertest.WrongSecret)
	if _, err := oauth2auth.New(t.Context(), cred, adaptertest.Scope).Token(); !errors.Is(err, aztoken.ErrRejected) {
		t.Errorf("got %v", err)
	}
}

func TestTheSourcesContextEndsTheWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	source := oauth2auth.New(ctx, adaptertest.Start(t).Credential(), adaptertest.Scope)
	if _, err := source.Token(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
