package aztoken

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"sync/atomic"
)

// Credential gets tokens for one identity. It is safe for concurrent use.
//
// Equal credentials share one cache, so building one again costs no request. One that is dropped
// without Close leaks nothing.
type Credential struct {
	client *Client
	// A pointer, which package fmt does not follow.
	handle   *handle
	callback *callback
	about    description
	memo     memo
	closed   atomic.Bool
	cleanup  runtime.Cleanup
}

type description struct {
	Source            Source      `json:"source"`
	Reason            string      `json:"reason"`
	TenantID          string      `json:"tenant_id"`
	ClientID          string      `json:"client_id"`
	SubscriptionID    string      `json:"subscription_id"`
	AuthorityHost     string      `json:"authority_host"`
	AdditionalTenants []string    `json:"additional_tenants"`
	KeepWarm          bool        `json:"keep_warm"`
	Cloud             packedCloud `json:"cloud"`
}

// New checks the settings and chooses the source, on the [DefaultClient]. Nothing is sent to a server,
// unless [Config.KeepWarm] or [Config.MetadataHost] is set. The credential keeps the environment and
// the working directory as they are now.
func New(config Config) (*Credential, error) {
	return withoutContext(func(ctx context.Context) (*Credential, error) { return DefaultClient().New(ctx, config) })
}

// FromEnv is [New] with environment variables filling the gaps. A field that is set in an override
// wins over the environment and over earlier overrides.
func FromEnv(overrides ...Config) (*Credential, error) {
	return New(Config{UseEnvironment: true}.overridden(overrides))
}

// build takes only the callbacks from config.
func (c *Client) build(ctx context.Context, from envelope, config Config) (*Credential, error) {
	if err := c.usable(ctx); err != nil {
		return nil, err
	}
	built := &Credential{client: c, callback: newCallback(config)}
	built.handle = &handle{
		client: c.shared, envelope: from, callback: built.callback.finder(),
		closed: make(chan struct{}), opening: make(chan struct{}, 1),
	}
	if err := built.handle.open(ctx, &built.about); err != nil {
		return nil, err
	}
	built.cleanup = runtime.AddCleanup(built, (*handle).close, built.handle)
	if err := built.about.Cloud.complete(ctx, c); err != nil {
		built.Close()
		return nil, err
	}
	if built.about.KeepWarm {
		go built.handle.keepOpen()
	}
	return built, nil
}

// Invalidate reports that a server refused the token with this value, so that the next call
// fetches another. Repeated reports are rate-limited, and one for an older token does nothing.
func (c *Credential) Invalidate(ctx context.Context, tokenValue string) error {
	return c.withdraw(ctx, "invalidate", map[string]string{"token": tokenValue}, nil)
}

// Forget wipes this identity's tokens and remembered failures from the cache.
func (c *Credential) Forget(ctx context.Context) error {
	if err := c.withdraw(ctx, "forget", nil, nil); err != nil {
		return err
	}
	c.memo.clear()
	return nil
}

// ScopeFor is the scope of a service, such as "key_vault" or "graph", in the credential's cloud.
func (c *Credential) ScopeFor(ctx context.Context, service string) (string, error) {
	return c.scope(ctx, "service", service)
}

// ScopeOf is the scope for a resource, such as "https://vault.azure.net".
func (c *Credential) ScopeOf(ctx context.Context, resource string) (string, error) {
	return c.scope(ctx, "resource", resource)
}

func (c *Credential) scope(ctx context.Context, key, value string) (string, error) {
	if !allUTF8(value) {
		return "", notUTF8("the " + key)
	}
	var reply struct{ Scope string }
	err := c.call(ctx, "scope", map[string]string{key: value}, &reply)
	return reply.Scope, err
}

// Close stops keeping scopes warm. Calls in flight and later ones fail with [ErrClosed]. Tokens
// stay cached for equal credentials; [Credential.Forget] wipes them. Those of a credential with
// a callback and no [Config.CallbackKey] are wiped. The result is always nil.
func (c *Credential) Close() error {
	if c != nil && c.handle != nil && c.closed.CompareAndSwap(false, true) {
		c.cleanup.Stop()
		c.handle.close()
		c.callback.close()
		c.memo.clear()
	}
	return nil
}

// Source is the source that was chosen.
func (c *Credential) Source() Source { return c.about.Source }

// Reason says why that source was chosen.
func (c *Credential) Reason() string { return c.about.Reason }

// TenantID is the resolved tenant, or "".
func (c *Credential) TenantID() string { return c.about.TenantID }

// ClientID is the resolved application (client) id, or "".
func (c *Credential) ClientID() string { return c.about.ClientID }

// SubscriptionID is the resolved subscription, or "".
func (c *Credential) SubscriptionID() string { return c.about.SubscriptionID }

// AdditionalTenants are the other tenants that a request may name.
func (c *Credential) AdditionalTenants() []string { return slices.Clone(c.about.AdditionalTenants) }

// AuthorityHost is the URL of the authority in use, which may differ from the cloud's own.
func (c *Credential) AuthorityHost() string { return c.about.AuthorityHost }

// Cloud is the resolved cloud.
func (c *Credential) Cloud() Cloud { return c.about.Cloud.unpack() }

// Format prints what String does, whatever the verb.
func (c *Credential) Format(f fmt.State, _ rune) { fmt.Fprint(f, c.String()) }

// String names the source, the ids and the cloud.
func (c *Credential) String() string {
	return fmt.Sprintf("aztoken.Credential{Source:%q, TenantID:%q, ClientID:%q, Cloud:%q}",
		c.Source(), c.TenantID(), c.ClientID(), c.Cloud().Name)
}

// LogValue is a group of the source, the ids and the cloud.
func (c *Credential) LogValue() slog.Value { return c.summary().LogValue() }

// MarshalJSON writes the source, the ids and the cloud.
func (c *Credential) MarshalJSON() ([]byte, error) { return json.Marshal(c.summary()) }

func (c *Credential) summary() Config {
	return Config{Source: c.Source(), TenantID: c.TenantID(), ClientID: c.ClientID(), Cloud: c.Cloud().Name}
}

func (c *Credential) usable(ctx context.Context) error {
	switch {
	case c == nil || c.handle == nil:
		return configError("the credential was never built", "get one from New or FromEnv, and check their error")
	case c.closed.Load():
		return closedError()
	}
	return contextUsable(ctx)
}

// withdraw makes a call after which a token may no longer be served, by any credential of the client.
func (c *Credential) withdraw(ctx context.Context, name string, args, reply any) error {
	if err := c.usable(ctx); err != nil {
		return err
	}
	defer c.client.shared.endLeases()
	return c.call(ctx, name, args, reply)
}

func (c *Credential) call(ctx context.Context, name string, args, reply any) error {
	if err := c.usable(ctx); err != nil {
		return err
	}
	// Dropping the credential would close it under the call.
	defer runtime.KeepAlive(c)
	return c.handle.call(ctx, name, args, reply)
}
