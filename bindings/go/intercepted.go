package aztoken

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"example.com/aztoken/internal/intercept"
)

func init() { intercept.Attach = attachHooks }

func attachHooks(client any, hooks intercept.Hooks) (intercept.Client, error) {
	state := client.(*Client).shared
	s, err := startSession(state, func(s *session) (backend, error) {
		next, err := state.backends.start(s)
		return intercepted{next, s, hooks}, err
	})
	if err != nil {
		return nil, err
	}
	state.mutex.Lock()
	defer state.mutex.Unlock()
	state.current.Store(s)
	// A later session would have no hooks and could reach real servers, so none may start.
	state.isDropped = true
	return s.backend.(intercepted), nil
}

// intercepted is a backend behind the hooks of package aztokentest.
type intercepted struct {
	backend
	session *session
	hooks   intercept.Hooks
}

func (b intercepted) EndLeases() { b.session.client.endLeases() }

func (b intercepted) Stop() {
	b.session.client.drop()
	b.EndLeases()
}

func (b intercepted) submit(ctx context.Context, id uint64, message []byte) error {
	var head struct{ Op string }
	err := json.Unmarshal(message, &head)
	switch head.Op {
	case "open":
		message, err = b.beforeOpen(ctx, message)
	case "token", "auxiliary_header":
		err = b.beforeCall(ctx, message)
	}
	if err != nil {
		return err
	}
	return b.backend.submit(ctx, id, message)
}

// beforeOpen returns the message with the settings that the hook leaves.
func (b intercepted) beforeOpen(ctx context.Context, message []byte) ([]byte, error) {
	var open map[string]any
	if err := json.Unmarshal(message, &open); err != nil {
		return nil, err
	}
	settings, _ := open["settings"].(map[string]any)
	err := b.hooks.Open(settings, func() (intercept.Identity, error) {
		document, err := json.Marshal(settings)
		if err != nil {
			return intercept.Identity{}, err
		}
		from := newEnvelope(document, Config{})
		from.hasAssertion = open["callback"] != nil
		// This session's environment is locked during an open, so another client resolves the settings.
		var about description
		err = DefaultClient().call(ctx, operation{name: "describe", envelope: &from, callback: "unused"}, &about)
		return intercept.Identity{Source: string(about.Source), TenantID: about.TenantID, Cloud: about.Cloud.unpack().Name}, err
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(open)
}

// beforeCall tells the hook of each token that the message asks for.
func (b intercepted) beforeCall(ctx context.Context, message []byte) error {
	var asked struct {
		Op         string
		Credential uint64
		Args       struct {
			tokenArgs
			Tenants []string
		}
	}
	if err := json.Unmarshal(message, &asked); err != nil {
		return err
	}
	var about description
	if err := b.session.call(ctx, operation{name: "describe", credential: asked.Credential}, &about); err != nil {
		return err
	}
	tenants := asked.Args.Tenants
	if asked.Op == "token" {
		tenants = []string{cmp.Or(asked.Args.TenantID, about.TenantID)}
	} else if len(tenants) == 0 {
		tenants = slices.DeleteFunc(about.AdditionalTenants, func(tenant string) bool { return tenant == "*" })
	}
	for _, tenant := range tenants {
		call := intercept.Call{Source: string(about.Source), TenantID: tenant, ClientID: about.ClientID, Scopes: asked.Args.Scopes, Claims: asked.Args.Claims}
		if err := b.hooks.Call(call); err != nil {
			return err
		}
	}
	return nil
}
