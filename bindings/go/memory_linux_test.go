//go:build !race

package aztoken

import (
	"flag"
	"os"
	"runtime"
	"runtime/debug"
	"testing"
)

var credentialCount = flag.Int("credentials", 2000, "how many credentials the memory test builds and drops")

func TestMemoryStaysFlatAsCredentialsAreDropped(t *testing.T) {
	e := startEmulator(t)
	config := e.config()
	churn := func(count int) (heapKiB, backendKiB, goroutines int) {
		for range count {
			tokenOf(t, must(New(config)))
		}
		debug.FreeOSMemory()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		backendKiB = processStatus(backendPID(), "RssAnon")
		return int(stats.HeapAlloc >> 10), backendKiB, runtime.NumGoroutine()
	}
	heap, backend, goroutines := churn(1000)
	heapAfter, backendAfter, goroutinesAfter := churn(*credentialCount)
	t.Logf("after %d credentials: Go's heap %d to %d KiB, the backend's process %d to %d KiB",
		*credentialCount, heap, heapAfter, backend, backendAfter)
	limitKiB := 512
	if backendPID() == os.Getpid() {
		// This figure then includes Go's runtime.
		limitKiB = 2048
	}
	equal(t, "Go's heap is flat", heapAfter-heap < 128, true)
	equal(t, "the backend is flat", backendAfter-backend < limitKiB, true)
	equal(t, "no goroutine is left", goroutinesAfter <= goroutines, true)
	e.expectRequests(1)
}

func TestMemoryIsNotAllocatedByACachedHit(t *testing.T) {
	c, ctx := startEmulator(t).credential(), t.Context()
	tenant := c.TenantID()
	// The mean is rounded down, which leaves out the renewal of a lease.
	allocations := testing.AllocsPerRun(10_000, func() {
		must(c.Token(ctx, scope))
		must(c.TokenWith(ctx, TokenRequest{Scopes: []string{scope}, TenantID: tenant, EnableCAE: true}))
	})
	equal(t, "allocations", allocations, 0)
}
