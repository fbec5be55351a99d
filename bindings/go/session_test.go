package aztoken

import (
	"context"
	"fmt"
	"testing"
)

// scripted is a backend whose every move is the test's.
type scripted struct {
	submitted chan submitted
	cancelled chan uint64
}

type submitted struct {
	id      uint64
	message string
}

func startScripted() (*session, *scripted) {
	b := &scripted{make(chan submitted, 10), make(chan uint64, 10)}
	s := must(startSession(&clientState{}, func(*session) (backend, error) { return b, nil }))
	sessions.Delete(s)
	for len(b.submitted) > 0 {
		<-b.submitted
	}
	return s, b
}

func (b *scripted) submit(_ context.Context, id uint64, message []byte) error {
	b.submitted <- submitted{id, string(message)}
	return nil
}

func (b *scripted) cancel(id uint64) { b.cancelled <- id }
func (b *scripted) stop()            {}

func callInBackground(ctx context.Context, s *session) <-chan error {
	return inBackground(func() (Token, error) { return Token{}, s.call(ctx, operation{name: "open"}, nil) })
}

func TestACancelledOpenTellsTheBackendAndClosesWhatCameTooLate(t *testing.T) {
	s, b := startScripted()
	ctx, cancel := context.WithCancel(t.Context())
	result := callInBackground(ctx, s)
	id := (<-b.submitted).id
	cancel()
	expectError(t, <-result, ErrCancelled, "")
	equal(t, "cancelled", <-b.cancelled, id)

	s.deliver(fmt.Appendf(nil, `{"type":"result","id":%d,"value":{"credential":7}}`, id))
	next := <-b.submitted
	equal(t, "next", next.message, fmt.Sprintf(`{"type":"submit","id":%d,"op":"close","credential":7}`, next.id))
}

func TestMessagesOfLaterVersionsAreIgnored(t *testing.T) {
	s, b := startScripted()
	result := callInBackground(t.Context(), s)
	id := (<-b.submitted).id
	s.deliver([]byte(`{"id":"text","message":{},"type":"later"}`))
	s.deliver(fmt.Appendf(nil, `{"type":"result","id":%d,"value":{},"later":1}`, id))
	check(t, <-result)
}

func TestAMessageThatCannotBeReadLeavesNoCallWaiting(t *testing.T) {
	for _, message := range []string{`{"type":"result","id":"text"}`, `[]`} {
		s, b := startScripted()
		result := callInBackground(t.Context(), s)
		<-b.submitted
		s.deliver([]byte(message))
		expectError(t, <-result, ErrProtocol, "")
	}
}
