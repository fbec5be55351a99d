package main

import (
	"runtime"
	"time"
)

const (
	countedHits   = 10_000
	warmUp        = 5_000
	credentials   = 100_000
	timedTogether = 1_000
)

// allocationsPerCall does not round down, as testing.AllocsPerRun does.
func allocationsPerCall(call func()) float64 {
	before := memoryStats().Mallocs
	for range countedHits {
		call()
	}
	return float64(memoryStats().Mallocs-before) / countedHits
}

// measureRebuilding does what a controller does at each reconcile: it builds a credential, gets
// the token and drops both, without closing anything.
func measureRebuilding() {
	reconcile := func() { ourHit()() }
	for range warmUp {
		reconcile()
	}
	heapBefore, nativeBefore := liveHeapBytes(), nativeBytes()
	for range credentials / timedTogether {
		printSample(ourName+".rebuild", "µs", microsecondsPerCall(timedTogether, reconcile))
	}
	printSample(ourName+".heap_growth", "bytes", (liveHeapBytes()-heapBefore)/credentials)
	printSample(ourName+".native_growth", "bytes", (nativeBytes()-nativeBefore)/credentials)
}

func liveHeapBytes() float64 {
	// Finalizers run between collections, and a pool takes two to empty.
	for range 3 {
		runtime.GC()
		time.Sleep(20 * time.Millisecond)
	}
	return float64(memoryStats().HeapAlloc)
}

func memoryStats() (stats runtime.MemStats) {
	runtime.ReadMemStats(&stats)
	return stats
}
