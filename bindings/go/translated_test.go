//go:build !aztoken_cgo

package aztoken

import (
	"context"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/aztoken/internal/driver"
)

// rig is a client whose clock the test moves, and whose engine it can trap in the middle of a visit.
type rig struct {
	*Client
	fetches  chan Fetch
	ahead    atomic.Int64
	mustTrap atomic.Bool
}

func newRig(wrap func(http.RoundTripper) http.RoundTripper) *rig {
	r := &rig{fetches: make(chan Fetch, 100)}
	r.Client = NewClient(ClientOptions{OnFetch: func(fetch Fetch) { r.fetches <- fetch }})
	r.shared.backends = backends{driver.New(driver.Options{WrapTransport: wrap, Clock: func() driver.Reading {
		if r.mustTrap.Swap(false) {
			panic("a trap")
		}
		now := driver.ReadClocks()
		return driver.Reading{Uptime: now.Uptime + r.ahead.Load(), Wall: now.Wall + r.ahead.Load()}
	}})}
	return r
}

// advance moves the clock, and lets the engine see that.
func (r *rig) advance(by time.Duration) {
	r.ahead.Add(by.Milliseconds())
	r.shared.endLeases()
	r.Stats()
}

func (r *rig) trap() {
	s := must(r.shared.session())
	r.mustTrap.Store(true)
	s.tell(operation{name: "stats"})
	<-s.done
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

type traceKey struct{}

func tracing(traces chan<- any) func(http.RoundTripper) http.RoundTripper {
	return func(base http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			traces <- request.Context().Value(traceKey{})
			return base.RoundTrip(request)
		})
	}
}

func TestWrapTransportGetsTheCallersValuesButNotItsCancellation(t *testing.T) {
	e, traces := startEmulator(t), make(chan any, 2)
	c := must(NewClient(ClientOptions{WrapTransport: tracing(traces)}).New(t.Context(), e.config()))
	e.hangNext()
	ctx, cancel := context.WithCancel(context.WithValue(t.Context(), traceKey{}, "reconcile 1"))
	result := inBackground(func() (Token, error) { return c.Token(ctx, scope) })
	equal(t, "trace", <-traces, "reconcile 1")
	e.awaitRequests(1)
	cancel()
	expectError(t, <-result, ErrCancelled, "")
	e.release()
	tokenOf(t, c)
	e.expectRequests(1)
}

func TestARefreshByTimerGetsNoOtherCallersValues(t *testing.T) {
	e, traces := startEmulator(t), make(chan any, 2)
	r, config := newRig(tracing(traces)), e.config()
	other := must(r.New(t.Context(), config))
	config.KeepWarm = []string{scope}
	defer must(r.New(t.Context(), config)).Close()
	<-traces
	<-r.fetches
	r.ahead.Add((40 * time.Minute).Milliseconds())
	must(other.ScopeFor(context.WithValue(t.Context(), traceKey{}, "another tenant"), "graph"))
	check(t, errorOf(r.New(context.WithValue(t.Context(), traceKey{}, "another tenant"), e.config())))
	equal(t, "trace", <-traces, nil)
}

func TestAWrapperThatMisbehavesFailsOnlyTheFetch(t *testing.T) {
	e := startEmulator(t)
	for mentions, wrap := range map[string]func(http.RoundTripper) http.RoundTripper{
		"type string": func(http.RoundTripper) http.RoundTripper { panic("with a secret") },
		"panicked":    func(http.RoundTripper) http.RoundTripper { return nil },
		"goroutine": func(http.RoundTripper) http.RoundTripper {
			return roundTripper(func(*http.Request) (*http.Response, error) { runtime.Goexit(); return nil, nil })
		},
	} {
		c := must(NewClient(ClientOptions{WrapTransport: wrap}).New(t.Context(), e.config()))
		err := expectError(t, errorOf(c.Token(t.Context(), scope)), ErrUnavailable, mentions)
		equal(t, "quoted", strings.Contains(err.Error(), "secret"), false)
	}
}

func TestKeepWarmLastsAcrossATrapUntilTheCredentialIsClosedOrDropped(t *testing.T) {
	e, r := startEmulator(t), newRig(nil)
	config := e.config()
	config.KeepWarm = []string{scope}
	c := must(r.New(t.Context(), config))
	<-r.fetches
	r.trap()
	r.advance(40 * time.Minute)
	check(t, (<-r.fetches).Err)
	c.Close()
	r.advance(40 * time.Minute)
	equal(t, "fetches after Close", r.Stats().Fetches, 2)

	collected := make(chan bool, 1)
	runtime.AddCleanup(must(r.New(t.Context(), config)).handle, func(bool) { collected <- true }, true)
	<-r.fetches
	eventually(t, "it is collected", func() bool { runtime.GC(); return len(collected) > 0 })
	r.advance(40 * time.Minute)
	equal(t, "fetches after it was dropped", r.Stats().Fetches, 3)
}

func TestATrapInAnOutageLosesNoValidToken(t *testing.T) {
	e, r := startEmulator(t), newRig(nil)
	callback, _ := e.asserting()
	kept, withCallback := must(r.New(t.Context(), e.config())), must(r.New(t.Context(), e.withCallback(callback)))
	rebuild := func() *Credential {
		config := e.config()
		config.SubscriptionID = "another entry"
		return must(r.New(t.Context(), config))
	}
	dropped := rebuild()
	before := [3]string{tokenOf(t, kept).Value, tokenOf(t, withCallback).Value, tokenOf(t, dropped).Value}
	dropped.Close()

	e.run("add_fault", object{"fault": object{"kind": "hang"}}, nil)
	for range 2 {
		r.trap()
		r.advance(20 * time.Minute)
		equal(t, "tokens", [3]string{tokenOf(t, kept).Value, tokenOf(t, withCallback).Value, tokenOf(t, rebuild()).Value} == before, true)
	}
	equal(t, "fetches, with the refreshes that are now due", r.Stats().Fetches, 6)
	r.trap()
	r.advance(30 * time.Minute)
	expectError(t, errorOf(kept.TokenWith(t.Context(), TokenRequest{Scopes: []string{scope}, Timeout: time.Millisecond})), ErrTimeout, "")
}

func TestATrapBringsNoWithdrawnTokenBack(t *testing.T) {
	e, r := startEmulator(t), newRig(nil)
	c := must(r.New(t.Context(), e.config()))
	for _, withdraw := range []func(Token) error{
		func(token Token) error { return c.Invalidate(t.Context(), token.Value) },
		func(Token) error { return c.Forget(t.Context()) },
	} {
		token := tokenOf(t, c)
		check(t, withdraw(token))
		r.trap()
		equal(t, "the same token", tokenOf(t, c).Value == token.Value, false)
	}
}

func TestACallInFlightOutlivesATrapThatIsNotItsOwn(t *testing.T) {
	e, r := startEmulator(t), newRig(nil)
	callback, calls := e.asserting()
	c := must(r.New(t.Context(), e.withCallback(callback)))
	e.hangNext()
	result := inBackground(func() (Token, error) { return c.Token(t.Context(), scope) })
	e.awaitRequests(1)
	r.trap()
	check(t, <-result)
	equal(t, "calls", calls.Load(), 2)
}

func TestTheCallThatTrapsGetsAnErrorAndTheNextOneWorks(t *testing.T) {
	e, r := startEmulator(t), newRig(nil)
	c := must(r.New(t.Context(), e.config()))
	r.mustTrap.Store(true)
	expectError(t, errorOf(c.Token(t.Context(), scope)), ErrUnavailable, "trapped")
	tokenOf(t, c)
}

func TestASignInInMemoryOutlivesATrap(t *testing.T) {
	e, r := startEmulator(t), newRig(nil)
	var prompts atomic.Int32
	config := e.config()
	config.ClientSecret, config.Source = "", DeviceCode
	config.Prompt = func(context.Context, Prompt) error { prompts.Add(1); return nil }
	c := must(r.New(t.Context(), config))
	tokenOf(t, c)
	r.trap()
	must(c.Token(t.Context(), "api://b/.default"))
	equal(t, "prompts", prompts.Load(), 1)
}

func TestCloseAfterATrapStillWipesACallbacksTokens(t *testing.T) {
	e, r := startEmulator(t), newRig(nil)
	callback, _ := e.asserting()
	c := must(r.New(t.Context(), e.withCallback(callback)))
	tokenOf(t, c)
	r.trap()
	equal(t, "entries", r.Stats().Entries, 1)
	c.Close()
	eventually(t, "they are wiped", func() bool { return r.Stats().Entries == 0 })
}

func TestAWarmRefreshUsesNoClosedCredentialsCallback(t *testing.T) {
	e, r := startEmulator(t), newRig(nil)
	build := func() (*Credential, *atomic.Int32) {
		callback, calls := e.asserting()
		config := e.withCallback(callback)
		config.CallbackKey, config.KeepWarm = "team/a", []string{scope}
		return must(r.New(t.Context(), config)), calls
	}
	closed, closedCalls := build()
	<-r.fetches
	open, openCalls := build()
	defer open.Close()
	closed.Close()
	r.advance(40 * time.Minute)
	check(t, (<-r.fetches).Err)
	equal(t, "calls of the closed and the open one", [2]int32{closedCalls.Load(), openCalls.Load()}, [2]int32{1, 1})
}

func TestAWrapperThatHangsDoesNotHoldItsFetchPastTheDeadline(t *testing.T) {
	r := newRig(func(http.RoundTripper) http.RoundTripper {
		return roundTripper(func(*http.Request) (*http.Response, error) {
			<-t.Context().Done()
			return nil, context.Canceled
		})
	})
	config := startEmulator(t).config()
	config.TimeoutSeconds = 0.05
	expectError(t, errorOf(must(r.New(t.Context(), config)).Token(t.Context(), scope)), ErrTimeout, "")
	expectError(t, (<-r.fetches).Err, ErrTimeout, "")
}

func TestABusyEngineHoldsUpNoDocumentAndNoCallPastItsContext(t *testing.T) {
	var mustStall atomic.Bool
	stalled, client := make(chan bool), NewClient(ClientOptions{})
	client.shared.backends = backends{driver.New(driver.Options{Clock: func() driver.Reading {
		if mustStall.Swap(false) {
			stalled <- true
			<-t.Context().Done()
		}
		return driver.ReadClocks()
	}})}
	c := must(client.New(t.Context(), startEmulator(t).config()))
	mustStall.Store(true)
	go client.Stats()
	<-stalled

	expectError(t, errorOf(client.FromData(t.Context(), []byte("{"))), ErrConfig, "")
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	expectError(t, errorOf(c.Token(ctx, scope)), ErrTimeout, "")
}
