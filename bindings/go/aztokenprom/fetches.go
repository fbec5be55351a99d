package aztokenprom

import (
	"errors"

	"example.com/aztoken"
	"github.com/prometheus/client_golang/prometheus"
)

// FetchOptions are the argument of [NewFetchCollector]. A zero value is the default.
type FetchOptions struct {
	// Buckets are the histogram's upper bounds in seconds, in increasing order. Unless they are set,
	// they run from 0.01 to 90, which is the longest default timeout.
	Buckets []float64
	// ByIdentity adds a counter with the labels tenant_id and client_id. Its series grow with the
	// number of identities, until [FetchCollector.DeleteIdentity] removes them.
	ByIdentity bool
}

// FetchCollector is a [prometheus.Collector] of how long fetches take, by source and result. The
// result is "success" or the error's [aztoken.Kind]. It is safe for concurrent use.
type FetchCollector struct {
	durations  *prometheus.HistogramVec
	identities *prometheus.CounterVec
	byIdentity bool
}

// NewFetchCollector makes a collector. Give its Observe to a client as OnFetch.
func NewFetchCollector(options FetchOptions) *FetchCollector {
	if len(options.Buckets) == 0 {
		options.Buckets = []float64{0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 90}
	}
	return &FetchCollector{
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "aztoken_fetch_duration_seconds",
			Help:    "Time that a fetch of a token took, with its retries.",
			Buckets: options.Buckets,
		}, []string{"source", "result"}),
		identities: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "aztoken_identity_fetches_total",
			Help: "Fetches of a token that have ended, for each identity.",
		}, []string{"tenant_id", "client_id", "result"}),
		byIdentity: options.ByIdentity,
	}
}

// Observe records a fetch. It has the type of [aztoken.ClientOptions.OnFetch].
func (c *FetchCollector) Observe(fetch aztoken.Fetch) {
	result := resultOf(fetch.Err)
	c.durations.WithLabelValues(string(fetch.Source), result).Observe(fetch.Duration.Seconds())
	if c.byIdentity {
		c.identities.WithLabelValues(fetch.TenantID, fetch.ClientID, result).Inc()
	}
}

// DeleteIdentity removes the series of an identity that is no longer used.
func (c *FetchCollector) DeleteIdentity(tenantID, clientID string) {
	c.identities.DeletePartialMatch(prometheus.Labels{"tenant_id": tenantID, "client_id": clientID})
}

// Describe implements [prometheus.Collector].
func (c *FetchCollector) Describe(descs chan<- *prometheus.Desc) {
	c.durations.Describe(descs)
	c.identities.Describe(descs)
}

// Collect implements [prometheus.Collector].
func (c *FetchCollector) Collect(metrics chan<- prometheus.Metric) {
	c.durations.Collect(metrics)
	c.identities.Collect(metrics)
}

func resultOf(err error) string {
	var failure *aztoken.Error
	switch {
	case err == nil:
		return "success"
	case errors.As(err, &failure):
		return string(failure.Kind)
	}
	return "unknown"
}
