package driver

import (
	"context"
	"errors"
	"testing"
)

func TestAStuckFileHoldsFewThreadsAndNoOtherFile(t *testing.T) {
	began, results := make(chan bool, 100), make(chan error)
	ctx, giveUp := context.WithCancel(t.Context())
	for range cap(began) {
		go func() {
			_, err := waitForRead(ctx, "stuck", func() (bool, error) {
				began <- true
				<-t.Context().Done()
				return false, nil
			})
			results <- err
		}()
	}
	for range maxReadsOfAFile {
		<-began
	}
	if read, err := waitForRead(ctx, "other", func() (bool, error) { return true, nil }); !read || err != nil {
		t.Errorf("another file gave %v, %v", read, err)
	}
	giveUp()
	for range cap(began) {
		if err := <-results; !errors.Is(err, errTimedOut) {
			t.Fatal(err)
		}
	}
	if len(began) > 0 {
		t.Errorf("%d further reads began", len(began))
	}
}
