package driver

import (
	"context"
	"sync"
	"time"
)

const (
	// maxReadTime ends the wait for a pipe or a hung mount, so that its fetch can fail and be tried again.
	maxReadTime = 30 * time.Second
	// maxReadsOfAFile bounds the threads that one file can hold: a read that is stuck cannot be ended.
	maxReadsOfAFile = 8
)

// reads has the files that are being read, or waited for.
var reads = struct {
	sync.Mutex
	byPath map[string]*readers
}{byPath: map[string]*readers{}}

type readers struct {
	count   int
	reading chan struct{}
}

// waitForRead gives the result of read, unless that takes too long or ctx ends.
func waitForRead[T any](ctx context.Context, path string, read func() (T, error)) (none T, _ error) {
	ctx, cancel := context.WithTimeout(ctx, maxReadTime)
	defer cancel()
	var value T
	result := make(chan error, 1)
	go func() {
		reading := countReader(path, 1)
		defer countReader(path, -1)
		select {
		case reading <- struct{}{}:
			defer func() { <-reading }()
			var err error
			value, err = read()
			result <- err
		case <-ctx.Done():
		}
	}()
	select {
	case err := <-result:
		return value, err
	case <-ctx.Done():
		return none, errTimedOut
	}
}

// countReader gives the channel that holds a place for each read of path that has begun.
func countReader(path string, change int) chan struct{} {
	reads.Lock()
	defer reads.Unlock()
	if reads.byPath[path] == nil {
		reads.byPath[path] = &readers{reading: make(chan struct{}, maxReadsOfAFile)}
	}
	file := reads.byPath[path]
	if file.count += change; file.count == 0 {
		delete(reads.byPath, path)
	}
	return file.reading
}
