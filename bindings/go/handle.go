package aztoken

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"
)

// reopenPause keeps a backend that cannot run from being started in a tight loop.
const reopenPause = time.Second

// handle is an open credential of the backend. A new backend opens it again.
type handle struct {
	identity *identity
	// closed ends the calls in flight.
	closed chan struct{}
	// opening is full while a goroutine opens or closes it.
	opening chan struct{}
	current atomic.Pointer[opened]
}

// opened is a handle's number, which means something to one session only.
type opened struct {
	session *session
	description
}

func newHandle(identity *identity) *handle {
	return &handle{identity: identity, closed: make(chan struct{}), opening: make(chan struct{}, 1)}
}

// in opens the credential in s, unless it is open there.
func (h *handle) in(ctx context.Context, s *session) (*opened, error) {
	if o := h.current.Load(); o != nil && o.session == s {
		return o, nil
	}
	select {
	case h.opening <- struct{}{}:
		defer func() { <-h.opening }()
	case <-h.closed:
		return nil, closedError()
	case <-ctx.Done():
		return nil, contextError(ctx)
	}
	if o := h.current.Load(); o != nil && o.session == s {
		return o, nil
	}
	o := &opened{session: s}
	if err := s.call(ctx, operation{name: "open", identity: h.identity, closed: h.closed}, &o.description); err != nil {
		return nil, err
	}
	h.current.Store(o)
	return o, nil
}

func (h *handle) open(ctx context.Context) (o *opened, err error) {
	err = inSession(func(s *session) error {
		o, err = h.in(ctx, s)
		return err
	})
	return o, err
}

func (h *handle) call(ctx context.Context, name string, args, reply any) error {
	return inSession(func(s *session) error {
		o, err := h.in(ctx, s)
		if err != nil {
			return err
		}
		return s.call(ctx, operation{name: name, credential: o.Number, args: args, closed: h.closed}, reply)
	})
}

// keepOpen opens the credential again whenever the backend ends, so that keep_warm goes on.
func (h *handle) keepOpen() {
	for {
		select {
		case <-h.closed:
			return
		case <-h.current.Load().session.done:
		}
		if _, err := h.open(context.Background()); err == nil || errors.Is(err, ErrClosed) {
			continue
		} else {
			record(slog.LevelWarn, fmt.Sprint("keep_warm stopped, and will start again: ", err))
		}
		select {
		case <-h.closed:
		case <-time.After(reopenPause):
		}
	}
}

// close may be called once. It never waits, and starts no backend.
func (h *handle) close() {
	close(h.closed)
	go func() {
		h.opening <- struct{}{}
		if o := h.current.Load(); o != nil {
			o.session.close(o.Number)
		}
	}()
}
