// Package driver does the I/O that the translated engine asks for, on the standard library alone. It
// decides nothing: hosts, proxies, roots, limits and deadlines come with each piece of work.
package driver

import (
	"net/http"
	"sync"
)

// Options are those of one client.
type Options struct {
	// MaxEntries is 0 for the default.
	MaxEntries    int
	WrapTransport func(http.RoundTripper) http.RoundTripper
	// Clock is [ReadClocks] unless it is set.
	Clock func() Reading
}

// Driver is what outlives an [Instance]: the connections, and the backup of its tokens and owners.
type Driver struct {
	options Options
	routes  routes
	// transport calls the application's WrapTransport on first use, where a panic is recovered.
	transport func() http.RoundTripper

	// mutex guards the backup and every instance, of which at most one has not ended.
	mutex  sync.Mutex
	backup map[[32]byte][]byte
}

// New starts nothing.
func New(options Options) *Driver {
	d := &Driver{options: options, backup: map[[32]byte][]byte{}}
	if options.Clock == nil {
		d.options.Clock = ReadClocks
	}
	d.transport = sync.OnceValue(func() http.RoundTripper {
		if options.WrapTransport == nil {
			return &d.routes
		}
		return options.WrapTransport(&d.routes)
	})
	return d
}
