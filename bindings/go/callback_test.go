package aztoken

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
)

type assertFunc = func(context.Context, string) (string, error)

func (e *emulator) withCallback(callback assertFunc) Config {
	config := e.config()
	config.ClientSecret, config.AssertionCallback = "", callback
	return config
}

// asserting gives a callback that the emulator trusts, and its count of calls.
func (e *emulator) asserting() (assertFunc, *atomic.Int32) {
	var assertion string
	var calls atomic.Int32
	e.run("mint_assertion", object{}, &assertion)
	return func(ctx context.Context, audience string) (string, error) {
		calls.Add(1)
		if _, limited := ctx.Deadline(); !limited || audience != "api://AzureADTokenExchange" {
			return "", fmt.Errorf("no deadline, or the wrong audience %q", audience)
		}
		return assertion, nil
	}, &calls
}

func TestACallbackIsAskedForEachExchangeAndSharesNoToken(t *testing.T) {
	e := startEmulator(t)
	callback, calls := e.asserting()
	first, second := newCredential(t, e.withCallback(callback)), newCredential(t, e.withCallback(callback))
	token := tokenOf(t, first)
	equal(t, "source", token.Source, AssertionCallback)
	first.memo.clear()
	equal(t, "cached", tokenOf(t, first).Value, token.Value)
	tokenOf(t, second)
	check(t, first.Invalidate(t.Context(), token.Value))
	tokenOf(t, first)
	equal(t, "calls", calls.Load(), 3)
	e.expectRequests(3)
}

func TestACallbacksErrorLosesTheSecretsOfTheEnvironment(t *testing.T) {
	const header = "7e4a4700-0000-4000-8000-00000000c0de"
	t.Setenv("IDENTITY_HEADER", header)
	c := newCredential(t, startEmulator(t).withCallback(func(context.Context, string) (string, error) {
		return "", errors.New("it refused " + header)
	}))
	expectError(t, errorOf(c.Token(t.Context(), scope)), ErrUnavailable, "it refused [redacted]")
}

func TestOnePromptServesEveryScope(t *testing.T) {
	e := startEmulator(t)
	e.run("set_pending_polls", object{}, nil)
	var prompts atomic.Int32
	config := e.config()
	config.ClientSecret, config.Source = "", "device_code"
	config.Prompt = func(_ context.Context, prompt Prompt) error {
		prompts.Add(1)
		if !strings.HasSuffix(prompt.URL, "/devicelogin") {
			return fmt.Errorf("the wrong URL %q", prompt.URL)
		}
		e.run("answer_sign_in", object{"user_code": prompt.UserCode, "answer": "approve"}, nil)
		return nil
	}
	credential := newCredential(t, config)
	tokenOf(t, credential)
	_, err := credential.Token(t.Context(), "api://b/user_impersonation")
	check(t, err)
	equal(t, "prompts", prompts.Load(), 1)
}

func TestACallbacksFailureIsTheCallersError(t *testing.T) {
	e := startEmulator(t)
	for mentions, callback := range map[string]assertFunc{
		"vault is sealed": func(context.Context, string) (string, error) { return "", errors.New("vault is sealed") },
		"panic: oops":     func(context.Context, string) (string, error) { panic("oops") },
		"its goroutine":   func(context.Context, string) (string, error) { runtime.Goexit(); return "", nil },
		"MiB":             func(context.Context, string) (string, error) { return strings.Repeat("a", 5<<20), nil },
	} {
		c := newCredential(t, e.withCallback(callback))
		expectError(t, errorOf(c.Token(t.Context(), scope)), ErrUnavailable, mentions)
	}
	e.expectRequests(0)
}

func TestACallbacksContextEndsAtTheDeadlineAndOnClose(t *testing.T) {
	started, ended := make(chan bool, 1), make(chan error, 1)
	config := startEmulator(t).withCallback(func(ctx context.Context, _ string) (string, error) {
		started <- true
		<-ctx.Done()
		ended <- ctx.Err()
		return "", ctx.Err()
	})
	c := newCredential(t, config)
	result := inBackground(func() (Token, error) { return c.Token(t.Context(), scope) })
	<-started
	c.Close()
	expectError(t, <-result, ErrConfig, "closed")
	equal(t, "on Close", <-ended, context.Canceled)

	config.TimeoutSeconds = 1
	expectError(t, errorOf(newCredential(t, config).Token(t.Context(), scope)), ErrTimeout, "")
	equal(t, "at the deadline", <-ended, context.DeadlineExceeded)
}

func TestKeepWarmAsksTheCallbackAndDroppingLeavesNothing(t *testing.T) {
	e := startEmulator(t)
	callback, _ := e.asserting()
	client := NewClient(ClientOptions{})
	func() {
		owner := new(struct{ credential *Credential })
		config := e.withCallback(func(ctx context.Context, audience string) (string, error) {
			defer runtime.KeepAlive(owner)
			return callback(ctx, audience)
		})
		config.KeepWarm = []string{scope}
		owner.credential = must(client.New(t.Context(), config))
		e.awaitRequests(1)
		runtime.KeepAlive(owner)
	}()
	eventually(t, "both sides have let go", func() bool {
		runtime.GC()
		return heldCallbacks(client) == 0 && client.Stats().Entries == 0
	})
}

func heldCallbacks(client *Client) int {
	s := must(client.shared.session())
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.callbacks)
}

func TestAnEqualCallbackKeySharesTokensThatOutliveClose(t *testing.T) {
	e, client := startEmulator(t), NewClient(ClientOptions{})
	callback, calls := e.asserting()
	reconcile := func(key string) string {
		config := e.withCallback(callback)
		config.CallbackKey = key
		credential := must(client.New(t.Context(), config))
		defer credential.Close()
		return tokenOf(t, credential).Value
	}
	first := reconcile("team/a")
	equal(t, "the same key's token", reconcile("team/a") == first, true)
	equal(t, "another key's token", reconcile("team/b") == first, false)
	equal(t, "no key's token", reconcile("") == first, false)
	equal(t, "calls", calls.Load(), 3)
	eventually(t, "the callbacks are let go", func() bool { return heldCallbacks(client) == 0 })
}

func TestASharedCallbackFinishesItsFetchAfterClose(t *testing.T) {
	e := startEmulator(t)
	callback, calls := e.asserting()
	asked, closed := make(chan bool), make(chan bool)
	config := e.withCallback(func(ctx context.Context, audience string) (string, error) {
		asked <- true
		<-closed
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		return callback(ctx, audience)
	})
	config.CallbackKey = t.Name()
	first := newCredential(t, config)
	result := inBackground(func() (Token, error) { return first.Token(t.Context(), scope) })
	<-asked
	first.Close()
	expectError(t, <-result, ErrClosed, "")
	close(closed)
	tokenOf(t, newCredential(t, config))
	equal(t, "calls", calls.Load(), 1)
}

func TestAConfigWithACallbackCanBePrintedAndMarshalled(t *testing.T) {
	config := Config{AssertionCallback: func(context.Context, string) (string, error) { return "", nil }}
	equal(t, "printed", config.String(), `aztoken.Config{AssertionCallback:"[func]"}`)
	equal(t, "logged", config.LogValue().String(), "[assertion_callback=[func]]")
	equal(t, "marshalled", string(must(config.MarshalJSON())), "{}")
}
