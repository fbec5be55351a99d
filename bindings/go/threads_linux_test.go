package aztoken

import (
	"os"
	"regexp"
	"runtime"
	"strconv"
	"testing"
)

func processStatus(field string) int {
	status := must(os.ReadFile("/proc/self/status"))
	return must(strconv.Atoi(string(regexp.MustCompile(field + `:\s+(\d+)`).FindSubmatch(status)[1])))
}

func TestAThousandWaitingGoroutinesAddFewThreads(t *testing.T) {
	// The scheduler may start a thread for each processor, whatever the goroutines do.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	e := startEmulator(t)
	c := e.credential()
	threads := func() int { return processStatus("Threads") }
	e.hangNext()
	before := threads()

	results := make([]<-chan error, 1000)
	for i := range results {
		results[i] = inBackground(func() (Token, error) { return c.Token(t.Context(), scope) })
	}
	eventually(t, "all wait", func() bool { return pendingCalls() == len(results) })
	// This queues behind them, and so shows that the backend has taken them.
	must(Clouds())
	e.awaitRequests(1)
	added := threads() - before
	t.Logf("added %d threads", added)
	equal(t, "at most 10 threads were added", added <= 10, true)

	e.release()
	for _, result := range results {
		check(t, <-result)
	}
	e.expectRequests(1)
}
