package aztoken

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"testing"
)

func processStatus(pid int, field string) int {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))
	return must(strconv.Atoi(string(regexp.MustCompile(field + `:\s+(\d+)`).FindSubmatch(status)[1])))
}

func TestAThousandWaitingGoroutinesAddFewThreads(t *testing.T) {
	// The scheduler may start a thread for each processor, whatever the goroutines do.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	e := startEmulator(t)
	c := e.credential()
	threads := func() int {
		if pid := backendPID(); pid != os.Getpid() {
			return processStatus(os.Getpid(), "Threads") + processStatus(pid, "Threads")
		}
		return processStatus(os.Getpid(), "Threads")
	}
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
