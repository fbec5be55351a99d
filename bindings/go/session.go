package aztoken

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"example.com/aztoken/internal/lock"
)

// backend is the translated engine or the linked library. None of its methods waits for I/O. It gives
// its messages to [session.deliver], which may be before submit returns.
type backend interface {
	submit(ctx context.Context, id uint64, message []byte) error
	cancel(id uint64)
	stop()
}

// errLost is the cause of a failure that a new backend may not have.
var errLost = errors.New("the backend ended")

var lastID atomic.Uint64

// session lets any number of goroutines share a backend. They wait on channels, so none holds a thread.
type session struct {
	client  *clientState
	backend backend
	// done is closed after err is set.
	done chan struct{}
	err  error
	once sync.Once

	mutex   sync.Mutex
	waiting map[uint64]chan<- event
	// callbacks has, by name, a function that finds each one that the backend may still ask.
	callbacks map[string]func() *callback

	// environment is what the backend gives a submit that has no variables of its own.
	environment      *environment
	environmentMutex lock.Mutex
}

func startSession(client *clientState, start func(*session) (backend, error)) (*session, error) {
	s := &session{client: client, done: make(chan struct{}), environmentMutex: lock.New(), waiting: map[uint64]chan<- event{}, callbacks: map[string]func() *callback{}}
	b, err := start(s)
	if err != nil {
		return nil, err
	}
	s.backend = b
	go func() {
		<-s.done
		b.stop()
		sessions.Delete(s)
	}()
	s.tell(operation{name: "watch"})
	s.subscribeToLog()
	return s, nil
}

func (s *session) end(err error) {
	s.once.Do(func() {
		s.err = err
		// The backend may have withdrawn a token without saying so.
		s.client.endLeases()
		close(s.done)
		if !errors.Is(err, ErrClosed) {
			record(slog.LevelWarn, err.Error())
		}
	})
}

func (s *session) ended() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// deliver never blocks.
func (s *session) deliver(message []byte) {
	defer clear(message)
	e, err := decodeEvent(message)
	if err != nil {
		s.end(err)
	}
	switch e.Type {
	case "result":
		if result := s.take(e.ID); result != nil {
			result <- e
		} else {
			s.discard(e)
		}
	case "callback", "prompt":
		go s.serveCallback(e)
	case "released":
		s.forgetCallback(e.Callback)
	case "fetched":
		s.client.fetched(e)
	case "log":
		record(parseLevel(e.Level), e.Message, e.attributes()...)
	}
}

func (s *session) take(id uint64) chan<- event {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	result := s.waiting[id]
	delete(s.waiting, id)
	return result
}

// call runs an operation and decodes its value into reply, unless that is nil.
func (s *session) call(ctx context.Context, op operation, reply any) error {
	id, result := lastID.Add(1), make(chan event, 1)
	s.mutex.Lock()
	s.waiting[id] = result
	s.mutex.Unlock()

	err := s.submit(ctx, id, op)
	if err == nil {
		select {
		case e := <-result:
			return e.read(reply)
		case <-s.done:
			err = s.err
		case <-op.closed:
			err = closedError()
		case <-ctx.Done():
			err = contextError(ctx)
		}
	}
	if s.take(id) != nil {
		go s.backend.cancel(id)
	} else {
		go func() { s.discard(<-result) }()
	}
	return err
}

// tell starts an operation whose result does not matter. It fails only if the backend has ended.
func (s *session) tell(op operation) { _ = s.submit(context.Background(), lastID.Add(1), op) }

func (s *session) submit(ctx context.Context, id uint64, op operation) error {
	message, err := op.encode(id)
	if err != nil {
		return err
	}
	defer clear(message)
	if op.envelope != nil {
		if s.environmentMutex.LockUnlessDone(ctx) != nil {
			return contextError(ctx)
		}
		defer s.environmentMutex.Unlock()
		if wanted := op.envelope.environment; s.environment != wanted {
			if err := s.submit(ctx, lastID.Add(1), wanted.operation()); err != nil {
				return err
			}
			s.environment = wanted
		}
	}
	return s.backend.submit(ctx, id, message)
}

// discard closes the credential of an open whose caller has given up.
func (s *session) discard(result event) {
	var value struct{ Credential uint64 }
	if json.Unmarshal(result.Value, &value) == nil && value.Credential != 0 {
		s.tell(operation{name: "close", credential: value.Credential})
	}
}
