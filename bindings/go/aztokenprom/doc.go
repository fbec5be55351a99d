// Package aztokenprom gives Prometheus the metrics of an aztoken client.
//
//	fetches := aztokenprom.NewFetchCollector(aztokenprom.FetchOptions{})
//	client := aztoken.NewClient(aztoken.ClientOptions{OnFetch: fetches.Observe})
//	registry.MustRegister(fetches, aztokenprom.NewStatsCollector(client))
//
// For several clients in one registry, give each a label with [prometheus.WrapRegistererWith].
package aztokenprom
