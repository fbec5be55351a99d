//go:build !aztoken_cgo && unix

package aztoken

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAfterATrapACredentialIsStillWhoItWas(t *testing.T) {
	e, who := startEmulator(t), filepath.Join(t.TempDir(), "who")
	alice, admin := e.userToken("alice", audience), e.userToken("admin", "api://b")
	for _, config := range []Config{{AccessTokenFile: who}, {Source: TokenCommand, Command: []string{"cat", who}}} {
		check(t, os.WriteFile(who, []byte(alice), 0o600))
		r := newRig(nil)
		c := must(r.New(t.Context(), config))
		tokenOf(t, c)
		check(t, os.WriteFile(who, []byte(admin), 0o600))
		r.trap()
		equal(t, "alice's token", tokenOf(t, c).Value == alice, true)
		expectError(t, errorOf(c.Token(t.Context(), "api://b/.default")), ErrConfig, "admin")
		equal(t, "a new credential is admin", must(must(r.New(t.Context(), config)).Token(t.Context(), "api://b/.default")).Value == admin, true)
	}
}

func TestAfterATrapACredentialHasTheVariablesThatItWasBuiltWith(t *testing.T) {
	e, r := startEmulator(t), newRig(nil)
	config := e.config()
	t.Setenv("AZURE_CLIENT_ID", config.ClientID)
	config.ClientID = ""
	c := must(r.FromEnv(t.Context(), config))
	t.Setenv("AZURE_CLIENT_ID", "another")
	r.trap()
	equal(t, "a new credential's", must(r.FromEnv(t.Context(), config)).ClientID(), "another")
	tokenOf(t, c)
}
