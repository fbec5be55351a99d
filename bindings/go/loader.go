package aztoken

import (
	"context"
	"encoding/base64"
	"encoding/json"
)

// Loader reads the credential files that other tools already have. A document is read once, so a
// later change to it cannot change a credential's identity. A field that is set in an override wins
// over the document and over earlier overrides.
type Loader struct {
	// Identity picks one of several identities, by "name" or "namespace/name".
	Identity string
	// Allow names the sources and settings that a tenant's document may use too, such as
	// "workload_identity".
	Allow []string
}

// FromFile is [Loader.FromFile] for a file with one identity.
func FromFile(path string, overrides ...Config) (*Credential, error) {
	return Loader{}.FromFile(path, overrides...)
}

// FromData is [Loader.FromData] for a document with one identity, and allows nothing more.
func FromData(data []byte, overrides ...Config) (*Credential, error) {
	return Loader{}.FromData(data, overrides...)
}

// FromKeys is [Loader.FromKeys] for a Secret with one identity, and allows nothing more.
func FromKeys(keys map[string][]byte, overrides ...Config) (*Credential, error) {
	return Loader{}.FromKeys(keys, overrides...)
}

// FromFile reads the operator's own file, or a mounted Secret's directory, and trusts it.
func (l Loader) FromFile(path string, overrides ...Config) (*Credential, error) {
	return withoutContext(func(ctx context.Context) (*Credential, error) {
		return DefaultClient().Loader(l).FromFile(ctx, path, overrides...)
	})
}

// FromData reads a tenant's document. Unless it is allowed to, that cannot run a command, read a
// file, redirect a request or use this process's own identity.
func (l Loader) FromData(data []byte, overrides ...Config) (*Credential, error) {
	return withoutContext(func(ctx context.Context) (*Credential, error) {
		return DefaultClient().Loader(l).FromData(ctx, data, overrides...)
	})
}

// FromKeys is [Loader.FromData] for the Data of a tenant's Kubernetes Secret.
func (l Loader) FromKeys(keys map[string][]byte, overrides ...Config) (*Credential, error) {
	return withoutContext(func(ctx context.Context) (*Credential, error) {
		return DefaultClient().Loader(l).FromKeys(ctx, keys, overrides...)
	})
}

// FromFile is [FromFile] on this client.
func (c *Client) FromFile(ctx context.Context, path string, overrides ...Config) (*Credential, error) {
	return c.Loader(Loader{}).FromFile(ctx, path, overrides...)
}

// FromData is [FromData] on this client.
func (c *Client) FromData(ctx context.Context, data []byte, overrides ...Config) (*Credential, error) {
	return c.Loader(Loader{}).FromData(ctx, data, overrides...)
}

// FromKeys is [FromKeys] on this client.
func (c *Client) FromKeys(ctx context.Context, keys map[string][]byte, overrides ...Config) (*Credential, error) {
	return c.Loader(Loader{}).FromKeys(ctx, keys, overrides...)
}

// ClientLoader is a [Loader] on one client.
type ClientLoader struct {
	client *Client
	loader Loader
}

// Loader gives loader's methods on this client, each with a context.
func (c *Client) Loader(loader Loader) ClientLoader { return ClientLoader{c, loader} }

// FromFile is [Loader.FromFile].
func (l ClientLoader) FromFile(ctx context.Context, path string, overrides ...Config) (*Credential, error) {
	if !allUTF8(path) {
		return nil, notUTF8("the path")
	}
	return l.load(ctx, map[string]any{"path": path}, overrides)
}

// FromData is [Loader.FromData].
func (l ClientLoader) FromData(ctx context.Context, data []byte, overrides ...Config) (*Credential, error) {
	return l.load(ctx, map[string]any{"data": base64.StdEncoding.EncodeToString(data)}, overrides)
}

// FromKeys is [Loader.FromKeys].
func (l ClientLoader) FromKeys(ctx context.Context, keys map[string][]byte, overrides ...Config) (*Credential, error) {
	encoded := make(map[string]string, len(keys))
	for key, value := range keys {
		if !allUTF8(key) {
			return nil, notUTF8("a key of the Secret")
		}
		encoded[key] = base64.StdEncoding.EncodeToString(value)
	}
	return l.load(ctx, map[string]any{"keys": encoded}, overrides)
}

func (l ClientLoader) load(ctx context.Context, args map[string]any, overrides []Config) (*Credential, error) {
	config := Config{}.overridden(overrides)
	settings, err := config.document()
	if err != nil {
		return nil, err
	}
	args["allow"] = l.loader.Allow
	if l.loader.Identity != "" {
		args["identity"] = l.loader.Identity
	}
	from := newEnvelope(settings, config)
	var reply struct{ Settings json.RawMessage }
	if err := l.client.callReader(ctx, operation{name: "read_config", envelope: &from, args: args}, &reply); err != nil {
		return nil, err
	}
	from.settings = func() json.RawMessage { return reply.Settings }
	return l.client.build(ctx, from, config)
}
