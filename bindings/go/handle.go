package aztoken

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"
)

// reopenPause keeps a backend that cannot run from being started in a tight loop.
const reopenPause = time.Second

// handle is an open credential of the backend. A new backend opens it again, as the same identity.
type handle struct {
	client   *clientState
	envelope envelope
	// callback finds the credential's, if it has one.
	callback func() *callback
	// closed ends the calls in flight.
	closed chan struct{}
	// opening is full while a goroutine opens or closes it.
	opening chan struct{}
	current atomic.Pointer[opened]
}

// opened is a handle's number, which means something to one session only.
type opened struct {
	session *session
	number  uint64
	// resume is what the settings do not show of the identity: its files as they were, and its owner.
	resume json.RawMessage
}

// openIn opens the credential in s, unless it is open there. If it does, it fills in about.
func (h *handle) openIn(ctx context.Context, s *session, about *description) (*opened, error) {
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
	args := struct {
		NameCloud bool            `json:"name_cloud"`
		Resume    json.RawMessage `json:"resume,omitempty"`
	}{NameCloud: true}
	op := operation{name: "open", args: &args, envelope: &h.envelope, closed: h.closed}
	if earlier := h.current.Load(); earlier != nil && earlier.session == s {
		return earlier, nil
	} else if earlier != nil {
		args.Resume = earlier.resume
	}
	if h.callback != nil {
		op.callback = s.addCallback(h.callback)
	}
	reply := struct {
		*description
		Credential uint64
		Resume     json.RawMessage
	}{description: about}
	if err := s.call(ctx, op, &reply); err != nil {
		s.forgetCallback(op.callback)
		return nil, err
	}
	o := &opened{s, reply.Credential, reply.Resume}
	h.current.Store(o)
	return o, nil
}

func (h *handle) open(ctx context.Context, about *description) error {
	return h.client.inSession(func(s *session) error {
		_, err := h.openIn(ctx, s, about)
		return err
	})
}

func (h *handle) call(ctx context.Context, name string, args, reply any) error {
	return h.client.inSession(func(s *session) error {
		o, err := h.openIn(ctx, s, &description{})
		if err != nil {
			return err
		}
		return s.call(ctx, operation{name: name, credential: o.number, args: args, closed: h.closed}, reply)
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
		select {
		case <-h.closed:
			return
		case <-time.After(reopenPause):
		}
		if err := h.open(context.Background(), &description{}); errors.Is(err, ErrClosed) {
			return
		} else if err != nil {
			record(slog.LevelWarn, fmt.Sprint("keep_warm stopped, and will start again: ", err))
		}
	}
}

// close may be called once.
func (h *handle) close() {
	close(h.closed)
	h.opening <- struct{}{}
	o := h.current.Load()
	if !o.session.ended() {
		o.session.tell(operation{name: "close", credential: o.number})
		return
	}
	// The next backend has its tokens and its sign-in, and wipes them only when it closes it.
	again := &handle{client: h.client, envelope: h.envelope, callback: h.callback, opening: make(chan struct{}, 1)}
	again.current.Store(o)
	go again.call(context.Background(), "close", nil, nil)
}
