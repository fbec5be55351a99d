package aztokenprom_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/aztoken"
	"example.com/aztoken/aztokenprom"
	"example.com/aztoken/internal/adaptertest"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
)

func TestAClientsMetricsAreRightAndPassTheLint(t *testing.T) {
	emulator := adaptertest.Start(t)
	fetches := aztokenprom.NewFetchCollector(aztokenprom.FetchOptions{ByIdentity: true})
	observed := make(chan struct{})
	client := aztoken.NewClient(aztoken.ClientOptions{OnFetch: func(fetch aztoken.Fetch) {
		fetches.Observe(fetch)
		observed <- struct{}{}
	}})
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(fetches, aztokenprom.NewStatsCollector(client))

	for _, secret := range []string{emulator.ClientSecret, "wrong"} {
		cred, err := client.New(t.Context(), aztoken.Config{TenantID: emulator.TenantID, ClientID: emulator.ClientID, ClientSecret: secret, AuthorityHost: emulator.URL})
		adaptertest.Check(t, err)
		// The metrics below show how it ended.
		_, _ = cred.Token(t.Context(), adaptertest.Scope)
		<-observed
	}

	clientID, tenantID := `client_id="`+emulator.ClientID+`"`, `tenant_id="`+emulator.TenantID+`"`
	adaptertest.Check(t, testutil.GatherAndCompare(registry, strings.NewReader(`
		# HELP aztoken_cache_entries Entries in the token cache.
		# TYPE aztoken_cache_entries gauge
		aztoken_cache_entries 2
		# HELP aztoken_fetch_failures_total Fetches that ended without a token.
		# TYPE aztoken_fetch_failures_total counter
		aztoken_fetch_failures_total 1
		# HELP aztoken_fetches_total Fetches of a token that have begun, refreshes included.
		# TYPE aztoken_fetches_total counter
		aztoken_fetches_total 2
		# HELP aztoken_http_requests_total HTTP requests sent, retries included.
		# TYPE aztoken_http_requests_total counter
		aztoken_http_requests_total 2
		# HELP aztoken_identity_fetches_total Fetches of a token that have ended, for each identity.
		# TYPE aztoken_identity_fetches_total counter
		aztoken_identity_fetches_total{`+clientID+`,result="rejected",`+tenantID+`} 1
		aztoken_identity_fetches_total{`+clientID+`,result="success",`+tenantID+`} 1
	`), "aztoken_cache_entries", "aztoken_fetch_failures_total", "aztoken_fetches_total", "aztoken_http_requests_total", "aztoken_identity_fetches_total"))
	if problems, err := testutil.GatherAndLint(registry); err != nil || len(problems) > 0 {
		t.Errorf("the lint gave %v and %v", problems, err)
	}
}

func TestByDefaultIdentitiesAddNoSeries(t *testing.T) {
	fetches := aztokenprom.NewFetchCollector(aztokenprom.FetchOptions{Buckets: []float64{1}})
	for i := range 100 {
		id := strconv.Itoa(i)
		fetches.Observe(aztoken.Fetch{Source: aztoken.ClientSecret, TenantID: id, ClientID: id, Scopes: []string{id}, Duration: 250 * time.Millisecond})
	}
	adaptertest.Check(t, testutil.CollectAndCompare(fetches, strings.NewReader(`
		# HELP aztoken_fetch_duration_seconds Time that a fetch of a token took, with its retries.
		# TYPE aztoken_fetch_duration_seconds histogram
		aztoken_fetch_duration_seconds_bucket{result="success",source="client_secret",le="1"} 100
		aztoken_fetch_duration_seconds_bucket{result="success",source="client_secret",le="+Inf"} 100
		aztoken_fetch_duration_seconds_sum{result="success",source="client_secret"} 25
		aztoken_fetch_duration_seconds_count{result="success",source="client_secret"} 100
	`)))
}

func TestDeleteIdentityRemovesOnlyItsSeries(t *testing.T) {
	fetches := aztokenprom.NewFetchCollector(aztokenprom.FetchOptions{ByIdentity: true})
	fetches.Observe(aztoken.Fetch{TenantID: "tenant", ClientID: "gone"})
	fetches.Observe(aztoken.Fetch{TenantID: "tenant", ClientID: "gone", Err: errors.New("not one of ours")})
	fetches.Observe(aztoken.Fetch{TenantID: "tenant", ClientID: "kept"})
	fetches.DeleteIdentity("tenant", "gone")
	if got := testutil.CollectAndCount(fetches, "aztoken_identity_fetches_total"); got != 1 {
		t.Errorf("%d series are left", got)
	}
}

func TestALabelTellsTwoClientsApart(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	for _, name := range []string{"first", "second"} {
		prometheus.WrapRegistererWith(prometheus.Labels{"client": name}, registry).MustRegister(
			aztokenprom.NewFetchCollector(aztokenprom.FetchOptions{}),
			aztokenprom.NewStatsCollector(aztoken.NewClient(aztoken.ClientOptions{})),
		)
	}
	if got, err := testutil.GatherAndCount(registry); err != nil || got != 8 {
		t.Errorf("got %d series and %v", got, err)
	}
}
