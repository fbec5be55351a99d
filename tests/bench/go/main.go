// Command bench measures aztoken beside azidentity, and prints each sample as a line of JSON.
// tests/bench/run.py starts it once for each backend and does the statistics.
package main

import (
	"flag"
	"fmt"
	"log"
	"time"
)

const (
	rounds           = 100
	pauses           = 3
	longerThanALease = 1100 * time.Millisecond
	ourName          = "go." + backend
)

// A subject gets one cached token and reads it.
type subject struct {
	name string
	hit  func()
}

func main() {
	log.SetFlags(0)
	memory := flag.Bool("memory", false, "measure rebuilding a credential, in place of hits")
	flag.Parse()
	subjects := []subject{{ourName, ourHit()}, {"azidentity", peerHit()}}
	for _, s := range subjects {
		s.hit()
	}
	requestsBefore := requestCount()
	if *memory {
		measureRebuilding()
	} else {
		measureHits(subjects)
	}
	if requestCount() != requestsBefore {
		log.Fatal("a call that was measured as a hit sent a request")
	}
}

func measureHits(subjects []subject) {
	for range rounds {
		for _, s := range subjects {
			printSample(s.name+".hit", "ns", nanosecondsPerCall(s.hit))
		}
	}
	for range pauses {
		for _, s := range subjects {
			time.Sleep(longerThanALease)
			printSample(s.name+".after_pause", "µs", microsecondsPerCall(1, s.hit))
			// That call began a lease, which the count stays within.
			printSample(s.name+".allocations", "allocations", allocationsPerCall(s.hit))
		}
	}
}

func printSample(name, unit string, value float64) {
	fmt.Printf(`{"name":%q,"unit":%q,"value":%g}`+"\n", name, unit, value)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
