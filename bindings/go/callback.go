package aztoken

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"time"
	"weak"
)

// Prompt is what a person needs to sign in.
type Prompt struct {
	// URL is the page to open, on any device.
	URL string
	// UserCode is what to enter there.
	UserCode string
}

// callback is one credential's [Config.AssertionCallback] and [Config.Prompt].
type callback struct {
	name   string
	assert func(ctx context.Context, audience string) (string, error)
	prompt func(ctx context.Context, prompt Prompt) error
	// open ends with Close.
	open   context.Context
	cancel context.CancelFunc
}

// callbacks finds them by name, for any backend. The pointers are weak because a callback may
// refer to its own credential, which could then never be dropped.
var callbacks sync.Map

// newCallback lasts until it is closed or dropped. A config with no function gives nil.
func newCallback(config Config) *callback {
	if config.AssertionCallback == nil && config.Prompt == nil {
		return nil
	}
	c := &callback{name: strconv.FormatUint(lastID.Add(1), 10), assert: config.AssertionCallback, prompt: config.Prompt}
	c.open, c.cancel = context.WithCancel(context.Background())
	callbacks.Store(c.name, weak.Make(c))
	runtime.AddCleanup(c, releaseCallback, c.name)
	return c
}

func findCallback(name string) *callback {
	if found, ok := callbacks.Load(name); ok {
		return found.(weak.Pointer[callback]).Value()
	}
	return nil
}

func (c *callback) nameIn(e *envelope) {
	if c != nil && c.assert != nil {
		e.Callback = c.name
	}
	if c != nil && c.prompt != nil {
		e.Prompt = c.name
	}
}

// call gives the key and the value of the answer.
func (c *callback) call(ctx context.Context, request event) (string, any, error) {
	if request.Type == "prompt" {
		return "shown", true, c.prompt(ctx, Prompt{URL: request.URL, UserCode: request.UserCode})
	}
	assertion, err := c.assert(ctx, request.Audience)
	return "assertion", assertion, err
}

func (c *callback) close() {
	if c != nil {
		releaseCallback(c.name)
		c.cancel()
	}
}

func releaseCallback(name string) { callbacks.Delete(name) }

func (s *session) release(name string) {
	// This fails only when the backend has ended, and its cache with it.
	_ = s.call(context.Background(), operation{name: "release", args: map[string]string{"callback": name}}, nil)
}

// serveCallback answers the session that asked, since a request's number means nothing to another.
func (s *session) serveCallback(request event) {
	c := findCallback(request.Callback)
	if c == nil {
		s.release(request.Callback)
		return
	}
	ctx, cancel := context.WithTimeout(c.open, time.Duration(request.TimeoutMillis)*time.Millisecond)
	defer cancel()
	go func() {
		select {
		case <-s.done:
			cancel()
		case <-ctx.Done():
		}
	}()

	key, result, err := "", any(nil), errors.New("it ended its goroutine")
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
		}
		// After the deadline, the backend's own timeout says more than the context's error would.
		if err != nil && ctx.Err() != nil {
			return
		}
		if err == nil {
			err = s.answer(request.Request, key, result)
		}
		if err != nil {
			_ = s.answer(request.Request, "error", fmt.Sprintf("%.1000v", err))
		}
	}()
	key, result, err = c.call(ctx, request)
}

func (s *session) answer(request uint64, key string, value any) error {
	return s.call(context.Background(), operation{name: "answer", args: map[string]any{"request": request, key: value}}, nil)
}
