package aztokenprom

import (
	"example.com/aztoken"
	"github.com/prometheus/client_golang/prometheus"
)

var (
	fetchesDesc  = prometheus.NewDesc("aztoken_fetches_total", "Fetches of a token that have begun, refreshes included.", nil, nil)
	failuresDesc = prometheus.NewDesc("aztoken_fetch_failures_total", "Fetches that ended without a token.", nil, nil)
	requestsDesc = prometheus.NewDesc("aztoken_http_requests_total", "HTTP requests sent, retries included.", nil, nil)
	entriesDesc  = prometheus.NewDesc("aztoken_cache_entries", "Entries in the token cache.", nil, nil)
)

// NewStatsCollector returns a collector that reads [aztoken.Client.Stats] once for each scrape. Its
// four series have no labels.
func NewStatsCollector(client *aztoken.Client) prometheus.Collector { return statsCollector{client} }

type statsCollector struct{ client *aztoken.Client }

func (statsCollector) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{fetchesDesc, failuresDesc, requestsDesc, entriesDesc} {
		descs <- desc
	}
}

func (c statsCollector) Collect(metrics chan<- prometheus.Metric) {
	stats := c.client.Stats()
	metrics <- prometheus.MustNewConstMetric(fetchesDesc, prometheus.CounterValue, float64(stats.Fetches))
	metrics <- prometheus.MustNewConstMetric(failuresDesc, prometheus.CounterValue, float64(stats.Failures))
	metrics <- prometheus.MustNewConstMetric(requestsDesc, prometheus.CounterValue, float64(stats.Requests))
	metrics <- prometheus.MustNewConstMetric(entriesDesc, prometheus.GaugeValue, float64(stats.Entries))
}
