// A small controller that serves several provider configs, each with its own identity and cloud.
//
//	go run . -configs providers.json
//
// The file holds a list of providerConfig. Reconciling one reads its subscription from ARM.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"sync"
	"time"

	"example.com/aztoken"
)

// providerConfig stands in for a Kubernetes object and its Secret, which a tenant writes.
type providerConfig struct {
	Name           string `json:"name"`
	Cloud          string `json:"cloud"`
	TenantID       string `json:"tenantID"`
	ClientID       string `json:"clientID"`
	ClientSecret   string `json:"clientSecret"`
	SubscriptionID string `json:"subscriptionID"`
}

// controller holds what its operator decides. A tenant can name no host and no file.
type controller struct {
	// client holds the one token cache for all provider configs.
	client     *aztoken.Client
	configFile string
	// If they are set, these replace every cloud's own, for a gateway or an emulator.
	authorityHost, resourceManager string
}

func main() {
	c := controller{client: aztoken.NewClient(aztoken.ClientOptions{OnFetch: logFetch})}
	flag.StringVar(&c.configFile, "configs", "providers.json", "the provider configs")
	flag.StringVar(&c.authorityHost, "authority-host", "", "a URL in place of each cloud's authority")
	flag.StringVar(&c.resourceManager, "resource-manager", "", "a URL in place of each cloud's ARM")
	interval := flag.Duration("interval", time.Minute, "the time between reconciles")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for ctx.Err() == nil {
		if err := c.reconcileAll(ctx); err != nil {
			log.Print(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(*interval):
		}
	}
}

// logFetch is where a controller would also update its metrics. A cached token is not a fetch.
func logFetch(fetch aztoken.Fetch) {
	slog.Info("token fetch ended", "tenant", fetch.TenantID, "client", fetch.ClientID, "took", fetch.Duration, "error", fetch.Err)
}

// reconcileAll reads the configs again and reconciles them together, so a bad one delays no other.
func (c controller) reconcileAll(ctx context.Context) error {
	data, err := os.ReadFile(c.configFile)
	if err != nil {
		return err
	}
	var configs []providerConfig
	if err := json.Unmarshal(data, &configs); err != nil {
		return fmt.Errorf("%s: %w", c.configFile, err)
	}
	errs := make([]error, len(configs))
	var running sync.WaitGroup
	for i, config := range configs {
		running.Add(1)
		go func() {
			defer running.Done()
			if err := c.reconcile(ctx, config); err != nil {
				errs[i] = fmt.Errorf("%s: %w", config.Name, err)
			}
		}()
	}
	running.Wait()
	return errors.Join(errs...)
}

func (c controller) reconcile(ctx context.Context, config providerConfig) error {
	// A client's equal credentials share tokens, so this costs no request, and a changed secret is used
	// at once. With the source named, a missing field is an error, never the controller's own identity.
	cred, err := c.client.New(ctx, aztoken.Config{
		Source:        aztoken.ClientSecret,
		Cloud:         config.Cloud,
		TenantID:      config.TenantID,
		ClientID:      config.ClientID,
		ClientSecret:  config.ClientSecret,
		AuthorityHost: c.authorityHost,
	})
	if err != nil {
		return err
	}
	defer cred.Close() // Its tokens stay cached.
	scope, err := cred.ScopeFor(ctx, "resource_manager")
	if err != nil {
		return err
	}
	endpoint := cmp.Or(c.resourceManager, cred.Cloud().ResourceManager.Endpoint)
	address := endpoint + "/subscriptions/" + url.PathEscape(config.SubscriptionID) + "?api-version=2022-12-01"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	transport, err := aztoken.NewTransport(cred, aztoken.TransportOptions{
		Scopes: []string{scope},
		Hosts:  []string{request.URL.Host},
	})
	if err != nil {
		return err
	}
	response, err := (&http.Client{Transport: transport, Timeout: time.Minute}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("ARM answered %s", response.Status)
	}
	slog.Info("reconciled", "name", config.Name, "credential", cred)
	return nil
}
