package driver

import "time"

// Reading is the uptime and the Unix time, in milliseconds.
type Reading struct{ Uptime, Wall int64 }

// ReadClocks reads the system's uptime and wall clock.
func ReadClocks() Reading {
	now := time.Now()
	return Reading{uptimeMillis(now), now.UnixMilli()}
}
