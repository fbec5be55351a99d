// Package aztokentest is a fake Entra ID for the unit tests of code that uses package aztoken.
//
//	fake := aztokentest.New(t)
//	reconciler := NewReconciler(fake.Client())
//	fake.Fail(aztokentest.Failure{Err: aztoken.Error{Kind: aztoken.KindRejected, AADSTS: 7000222}})
//
// Its clients and credentials are real ones: they check settings and scopes, cache tokens, and work
// with every adapter and with either backend. Whatever their settings say, they get their tokens from a
// server on loopback inside the test, which accepts any identity. They contact no other host.
package aztokentest

import (
	"cmp"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"example.com/aztoken"
	"example.com/aztoken/internal/intercept"
)

// The identity of [Fake.Credential]. The fake accepts any other too.
const (
	TenantID     = "11111111-1111-4111-8111-111111111111"
	ClientID     = "22222222-2222-4222-8222-222222222222"
	ClientSecret = "aztokentest-secret"
)

// Fake issues tokens, fails as it is told to, and records what was asked. It is safe for concurrent
// use. Fakes share no tokens or failures, so parallel tests can each have one.
type Fake struct {
	t      testing.TB
	server *httptest.Server
	client *aztoken.Client

	mutex    sync.Mutex
	clients  []intercept.Client
	script   []Failure
	requests []Request
}

// Request is a token that the fake issued, or a call that met a scripted failure. A call that a
// client answers from its cache is not one.
type Request struct {
	// TenantID is [TenantID] for a managed identity whose settings name no tenant. ClientID is
	// [ClientID] for one that is not named by its client id.
	TenantID, ClientID string
	Scopes             []string
	// Claims is the JSON of a claims challenge, and of the capability for CAE, or "".
	Claims string
	// ClientSecret or Assertion is the proof that was sent. A scripted failure sends none.
	ClientSecret, Assertion string
	// Token is the value that was issued: an unsigned JWT that lasts an hour. No two are equal.
	Token string
	// Err is the scripted failure's [*aztoken.Error], or nil.
	Err error
}

// New starts a fake. When the test ends, its server and its clients stop, and calls to their
// credentials fail with [aztoken.ErrClosed].
func New(t testing.TB) *Fake {
	t.Helper()
	f := &Fake{t: t}
	f.server = httptest.NewServer(f.routes())
	t.Cleanup(f.server.Close)
	f.client = f.NewClient(aztoken.ClientOptions{})
	return f
}

// Client is the fake's own client, to give to code that builds its credentials itself.
func (f *Fake) Client() *aztoken.Client { return f.client }

// NewClient makes another client of the fake, with these options and an empty cache.
func (f *Fake) NewClient(options aztoken.ClientOptions) *aztoken.Client {
	f.t.Helper()
	client := aztoken.NewClient(options)
	control, err := intercept.Attach(client, intercept.Hooks{
		Open: f.redirect,
		Call: func(call intercept.Call) error { return f.play(call, options.OnFetch) },
	})
	if err != nil {
		f.t.Fatalf("aztokentest: %v", err)
	}
	f.t.Cleanup(control.Stop)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.clients = append(f.clients, control)
	return client
}

// Credential builds one on [Fake.Client], with [TenantID], [ClientID] and [ClientSecret]. A field that
// is set in an override wins; set Source to use another proof. An error ends the test.
func (f *Fake) Credential(overrides ...aztoken.Config) *aztoken.Credential {
	f.t.Helper()
	credential, err := f.client.FromKeys(f.t.Context(), map[string][]byte{
		"AZURE_TENANT_ID":     []byte(TenantID),
		"AZURE_CLIENT_ID":     []byte(ClientID),
		"AZURE_CLIENT_SECRET": []byte(ClientSecret),
	}, overrides...)
	if err != nil {
		f.t.Fatalf("aztokentest: %v", err)
	}
	return credential
}

// Requests lists the requests so far, oldest first.
func (f *Fake) Requests() []Request {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	requests := slices.Clone(f.requests)
	for i := range requests {
		requests[i].Scopes = slices.Clone(requests[i].Scopes)
	}
	return requests
}

// Issued finds the request that got this token, so that a test's own API server can tell who called.
func (f *Fake) Issued(token string) (Request, bool) {
	for _, request := range f.Requests() {
		if request.Err == nil && request.Token == token {
			return request, true
		}
	}
	return Request{}, false
}

// newRequest fills in the ids that a managed identity need not name.
func newRequest(tenantID, clientID string, scopes []string, claims string) Request {
	return Request{TenantID: cmp.Or(tenantID, TenantID), ClientID: cmp.Or(clientID, ClientID), Scopes: slices.Clone(scopes), Claims: claims}
}

func (f *Fake) record(request Request) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.requests = append(f.requests, request)
}
