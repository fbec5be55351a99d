// Package intercept lets package aztokentest stand between a client and its backend, without adding
// to package aztoken's API.
package intercept

// Identity is what a credential's settings resolve to.
type Identity struct {
	Source, TenantID, Cloud string
}

// Call is one call for a token.
type Call struct {
	Source, TenantID, ClientID string
	Scopes                     []string
	Claims                     string
}

// Hooks are called on the goroutine of the application's call. Their error ends that call.
type Hooks struct {
	// Open may change a new credential's settings. resolve checks the settings as they then are.
	Open func(settings map[string]any, resolve func() (Identity, error)) error
	// Call runs before the backend is asked for a token.
	Call func(Call) error
}

// Client controls an intercepted client.
type Client interface {
	// EndLeases makes every credential's next call reach the hooks, even if its token is cached.
	EndLeases()
	// Stop ends the backend and its refreshes, for good.
	Stop()
}

// Attach starts the backend of an *aztoken.Client that has not been used, behind the hooks. Package
// aztoken sets it.
var Attach func(client any, hooks Hooks) (Client, error)
