package aztoken

import (
	"context"
	"fmt"
	"testing"
)

// scripted is a backend whose every move is the test's.
type scripted struct {
	submitted, cancelled chan uint64
	messages             chan string
	life                 context.Context
	end                  context.CancelFunc
}

func startScripted(t *testing.T) (*session, *scripted) {
	b := &scripted{submitted: make(chan uint64), cancelled: make(chan uint64), messages: make(chan string)}
	b.life, b.end = context.WithCancel(t.Context())
	s := startSession(func() (backend, error) { return b, nil })
	<-b.submitted // the log level
	return s, b
}

func (b *scripted) report(to chan uint64, id uint64) error {
	select {
	case to <- id:
	case <-b.life.Done():
	}
	return b.life.Err()
}

func (b *scripted) submit(id uint64, _ []byte) error { return b.report(b.submitted, id) }
func (b *scripted) cancel(id uint64) error           { return b.report(b.cancelled, id) }
func (b *scripted) stop()                            { b.end() }
func (b *scripted) release()                         {}

func (b *scripted) next() ([]byte, error) {
	select {
	case message := <-b.messages:
		return []byte(message), nil
	case <-b.life.Done():
		return nil, errLost
	}
}

func callInBackground(ctx context.Context, s *session) <-chan error {
	return inBackground(func() (Token, error) { return Token{}, s.call(ctx, operation{name: "stats"}, nil) })
}

func TestACancelledCallTellsTheBackendWithoutWaitingForIt(t *testing.T) {
	s, b := startScripted(t)
	ctx, cancel := context.WithCancel(t.Context())
	first := callInBackground(ctx, s)
	id := <-b.submitted
	// The backend takes nothing more: one of these is stuck in its submit, and one behind that.
	second, third := callInBackground(ctx, s), callInBackground(ctx, s)
	cancel()
	for _, result := range []<-chan error{first, second, third} {
		expectError(t, <-result, ErrCancelled, "")
	}
	for cancelled := uint64(0); cancelled != id; {
		select {
		case <-b.submitted:
		case cancelled = <-b.cancelled:
		}
	}
}

func TestMessagesOfLaterVersionsAreIgnored(t *testing.T) {
	s, b := startScripted(t)
	result := callInBackground(t.Context(), s)
	id := <-b.submitted
	b.messages <- `{"id":"text","message":{},"type":"later"}`
	b.messages <- fmt.Sprintf(`{"type":"result","id":%d,"value":{},"later":1}`, id)
	check(t, <-result)
}

func TestAMessageThatNamesNoCallLeavesNoneWaiting(t *testing.T) {
	for _, message := range []string{`{"type":"error","error":{"kind":"protocol","message":"m"}}`, `{"type":"error"}`, `[]`} {
		s, b := startScripted(t)
		result := callInBackground(t.Context(), s)
		<-b.submitted
		b.messages <- message
		expectError(t, <-result, ErrProtocol, "")
	}
}
