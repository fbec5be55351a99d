package aztokentest_test

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/aztoken"
	"example.com/aztoken/aztokentest"
)

// outcomes makes calls, and gives the kind of each one's error, or "" for a token.
func outcomes(t *testing.T, credential *aztoken.Credential, calls int) []aztoken.Kind {
	kinds := make([]aztoken.Kind, calls)
	for i := range kinds {
		var failure *aztoken.Error
		if _, err := credential.Token(t.Context(), scope); errors.As(err, &failure) {
			kinds[i] = failure.Kind
		}
	}
	return kinds
}

func TestAFailureArrivesAsScriptedAndLeavesNoBackOff(t *testing.T) {
	fake := aztokentest.New(t)
	credential := fake.Credential()
	want := aztoken.Error{Kind: aztoken.KindUnavailable, Message: "throttled", AADSTS: 90055, Status: 429, RetryAfter: time.Hour}
	fake.Fail(aztokentest.Failure{Err: want, Times: 1})
	_, err := credential.Token(t.Context(), scope)
	if got := new(aztoken.Error); !errors.As(err, &got) || *got != want || !errors.Is(err, aztoken.ErrUnavailable) {
		t.Errorf("got %#v", err)
	}
	expectRequests(t, fake, aztokentest.Request{TenantID: aztokentest.TenantID, ClientID: aztokentest.ClientID, Scopes: []string{scope}, Err: err})
	token(t, credential)
}

func TestFailuresComeInOrder(t *testing.T) {
	fake := aztokentest.New(t)
	fake.Fail(aztokentest.Failure{Times: 2}, aztokentest.Failure{Err: aztoken.Error{Kind: aztoken.KindRejected}, Times: 1})
	want := []aztoken.Kind{aztoken.KindUnavailable, aztoken.KindUnavailable, aztoken.KindRejected, ""}
	if got := outcomes(t, fake.Credential(), 4); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFailureHidesACachedTokenUntilRecover(t *testing.T) {
	fake := aztokentest.New(t)
	credential := fake.Credential()
	cached := token(t, credential)
	fake.Fail(aztokentest.Failure{})
	if got := outcomes(t, credential, 3); slices.Contains(got, "") {
		t.Errorf("got %q", got)
	}
	fake.Recover()
	if token(t, credential) != cached {
		t.Error("the cached token was lost")
	}
}

func TestAFailureMeetsOnlyTheCallsThatItNames(t *testing.T) {
	fake := aztokentest.New(t)
	fake.Fail(aztokentest.Failure{TenantID: otherTenant}, aztokentest.Failure{ClientID: otherClient}, aztokentest.Failure{Scope: "api://other/.default"})
	credential := fake.Credential(aztoken.Config{AdditionalTenants: []string{otherTenant}})
	token(t, credential)

	_, byClient := fake.Credential(aztoken.Config{ClientID: otherClient}).Token(t.Context(), scope)
	_, byScope := credential.Token(t.Context(), "api://other/.default")
	_, byTenant := credential.TokenWith(t.Context(), aztoken.TokenRequest{Scopes: []string{scope}, TenantID: otherTenant})
	_, byAuxiliaryTenant := credential.AuxiliaryHeader(t.Context(), aztoken.TokenRequest{Scopes: []string{scope}})
	for i, err := range []error{byClient, byScope, byTenant, byAuxiliaryTenant} {
		if !errors.Is(err, aztoken.ErrUnavailable) {
			t.Errorf("call %d gave %v", i, err)
		}
	}
}

func TestConcurrentCallsShareTheCount(t *testing.T) {
	fake := aztokentest.New(t)
	fake.Fail(aztokentest.Failure{Times: 5})
	credential := fake.Credential()
	var calls sync.WaitGroup
	var failed atomic.Int32
	for range 20 {
		calls.Add(1)
		go func() {
			defer calls.Done()
			if _, err := credential.Token(t.Context(), scope); err != nil {
				failed.Add(1)
			}
		}()
	}
	calls.Wait()
	if failed.Load() != 5 {
		t.Errorf("%d calls failed", failed.Load())
	}
}

func TestOnFetchIsToldOfAFailure(t *testing.T) {
	fake := aztokentest.New(t)
	var told aztoken.Fetch
	client := fake.NewClient(aztoken.ClientOptions{OnFetch: func(fetch aztoken.Fetch) { told = fetch }})
	credential, err := client.New(t.Context(), aztoken.Config{Source: aztoken.ManagedIdentity, ClientID: otherClient})
	check(t, err)
	fake.Fail(aztokentest.Failure{})
	if _, err := credential.Token(t.Context(), scope); err == nil || told.Err != err || told.Source != aztoken.ManagedIdentity || told.ClientID != otherClient {
		t.Errorf("got %v, and was told %+v", err, told)
	}
}
