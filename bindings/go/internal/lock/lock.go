// Package lock has a mutex for which a caller waits no longer than its context lasts.
package lock

import "context"

// Mutex must be made by [New].
type Mutex chan struct{}

// New gives one that is unlocked.
func New() Mutex { return make(Mutex, 1) }

// Lock waits without limit.
func (m Mutex) Lock() { m <- struct{}{} }

// LockUnlessDone gives ctx's error if that ends first.
func (m Mutex) LockUnlessDone(ctx context.Context) error {
	select {
	case m <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Unlock may be called on any goroutine.
func (m Mutex) Unlock() { <-m }
