package aztoken

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

// localLimit bounds what has no context and needs no network, in case the backend is stuck.
const localLimit = 30 * time.Second

// backend is the child or the linked library; the build's connect function makes it. One goroutine
// calls submit and cancel, and another calls next.
type backend interface {
	submit(id uint64, message []byte) error
	cancel(id uint64) error
	// next waits for a message.
	next() ([]byte, error)
	// stop makes the three above return. It may be called at any time, and more than once.
	stop()
	// release is the last call.
	release()
}

// errLost is the cause of a failure that a new backend may not have.
var errLost = errors.New("the backend ended")

// session lets any number of goroutines share a backend. They wait on channels, so none holds a
// thread, and a backend that is stuck delays no cancellation.
type session struct {
	outbox chan outgoing
	// done is closed after err is set.
	done chan struct{}
	err  error
	once sync.Once

	mutex   sync.Mutex
	waiting map[uint64]chan<- event
}

// outgoing is a submit, or with no message a cancel.
type outgoing struct {
	id      uint64
	message []byte
}

var (
	lastID atomic.Uint64
	shared struct {
		sync.Mutex
		session *session
	}
)

// sharedSession starts a session if there is none, or if the last has ended.
func sharedSession() *session {
	shared.Lock()
	defer shared.Unlock()
	if shared.session == nil || shared.session.ended() {
		shared.session = startSession(connect)
	}
	return shared.session
}

// inSession gives run the shared session. Every operation may be repeated, so if that backend dies
// run gets the next, once.
func inSession(run func(*session) error) error {
	err := run(sharedSession())
	if errors.Is(err, errLost) {
		err = run(sharedSession())
	}
	return err
}

func callLocal(op operation, reply any) error {
	return locally(func(ctx context.Context) error {
		return inSession(func(s *session) error { return s.call(ctx, op, reply) })
	})
}

func locally(run func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), localLimit)
	defer cancel()
	err := run(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return &Error{Kind: KindTimeout, Message: "the backend did not answer in " + localLimit.String(), Hint: "check whether it is stopped or starved"}
	}
	return err
}

func startSession(connect func() (backend, error)) *session {
	s := &session{outbox: make(chan outgoing), done: make(chan struct{}), waiting: map[uint64]chan<- event{}}
	go func() {
		b, err := connect()
		if err != nil {
			s.end(err)
			return
		}
		var writer sync.WaitGroup
		writer.Add(1)
		go func() {
			defer writer.Done()
			s.write(b)
		}()
		err = s.read(b)
		s.end(err)
		record(slog.LevelWarn, err.Error())
		b.stop()
		writer.Wait()
		b.release()
	}()
	return s
}

func (s *session) end(err error) {
	s.once.Do(func() {
		s.err = err
		close(s.done)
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

func (s *session) write(b backend) {
	// The reader then learns why, and ends the session.
	defer b.stop()
	id := lastID.Add(1)
	if message, err := logOperation().encode(id); err != nil || b.submit(id, message) != nil {
		return
	}
	for {
		var err error
		select {
		case <-s.done:
			return
		case out := <-s.outbox:
			if out.message == nil {
				err = b.cancel(out.id)
			} else {
				err = b.submit(out.id, out.message)
				clear(out.message)
			}
		}
		if err != nil {
			return
		}
	}
}

func (s *session) read(b backend) error {
	for {
		message, err := b.next()
		if err != nil {
			return err
		}
		e, err := decodeEvent(message)
		if err != nil {
			return err
		}
		switch e.Type {
		case "result":
			if result := s.take(e.ID); result != nil {
				result <- e
			} else {
				go s.discard(e)
			}
		case "callback", "prompt":
			go s.serveCallback(e)
		case "log":
			record(parseLevel(e.Level), e.Message)
		case "error":
			// Some call will never get its result, and there is no telling which.
			if e.Error == nil {
				return unreadable()
			}
			return e.Error.public()
		}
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
	id := lastID.Add(1)
	message, err := op.encode(id)
	if err != nil {
		return err
	}
	result := make(chan event, 1)
	s.mutex.Lock()
	s.waiting[id] = result
	s.mutex.Unlock()

	unsent, collected := s.outbox, false
	defer func() {
		if waiting := s.take(id) != nil; waiting && unsent == nil {
			go s.cancel(id)
		} else if !waiting && !collected {
			go func() { s.discard(<-result) }()
		}
	}()
	for {
		select {
		case unsent <- outgoing{id, message}:
			unsent = nil
		case e := <-result:
			collected = true
			if e.Error != nil {
				return e.Error.public()
			}
			if reply != nil && json.Unmarshal(e.Value, reply) != nil {
				return unreadable()
			}
			return nil
		case <-s.done:
			return s.err
		case <-op.closed:
			return closedError()
		case <-ctx.Done():
			return contextError(ctx)
		}
	}
}

// discard closes the credential of an open whose caller has given up.
func (s *session) discard(result event) {
	var value struct{ Credential uint64 }
	if json.Unmarshal(result.Value, &value) == nil && value.Credential != 0 {
		s.close(value.Credential)
	}
}

func (s *session) close(credential uint64) {
	// This fails only when the backend has ended, and its credentials with it.
	_ = s.call(context.Background(), operation{name: "close", credential: credential}, nil)
}

func (s *session) cancel(id uint64) {
	select {
	case s.outbox <- outgoing{id: id}:
	case <-s.done:
	}
}
