// Package adaptertest gives the tests of the adapters and of the example an emulator.
package adaptertest

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os/exec"
	"testing"

	"example.com/aztoken"
)

// Scope is one that the emulator grants, for Audience.
const (
	Audience = "api://adapter"
	Scope    = Audience + "/.default"
)

// Emulator is a running aztoken-emulator.
type Emulator struct {
	URL          string `json:"http_url"`
	TenantID     string `json:"tenant_id"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	t            *testing.T
}

// Start runs the emulator that is on PATH until the test ends.
func Start(t *testing.T) *Emulator {
	t.Helper()
	command := exec.Command("aztoken-emulator", "--exit-on-stdin-close")
	stdin, err := command.StdinPipe()
	Check(t, err)
	stdout, err := command.StdoutPipe()
	Check(t, err)
	Check(t, command.Start())
	t.Cleanup(func() {
		stdin.Close()
		Check(t, command.Wait())
	})
	emulator := &Emulator{t: t}
	Check(t, json.NewDecoder(stdout).Decode(emulator))
	return emulator
}

// Credential returns a credential for the emulator's app, after the changes to its settings.
func (e *Emulator) Credential(changes ...func(*aztoken.Config)) *aztoken.Credential {
	e.t.Helper()
	config := aztoken.Config{TenantID: e.TenantID, ClientID: e.ClientID, ClientSecret: e.ClientSecret, AuthorityHost: e.URL}
	for _, change := range changes {
		change(&config)
	}
	cred, err := aztoken.New(config)
	Check(e.t, err)
	return cred
}

// WrongSecret is a change that makes the emulator refuse the credential.
func WrongSecret(config *aztoken.Config) { config.ClientSecret = "wrong" }

// AddApp registers an app, with the emulator's secret, in a tenant.
func (e *Emulator) AddApp(tenantID, clientID string) {
	e.t.Helper()
	e.run("add_app", map[string]string{"tenant_id": tenantID, "client_id": clientID}, new(any))
	e.run("add_secret", map[string]string{"client_id": clientID, "secret": e.ClientSecret}, new(any))
}

// Claims says whose a token is, and what for.
type Claims struct {
	TenantID string `json:"tid"`
	ClientID string `json:"appid"`
	Audience string `json:"aud"`
}

// ClaimsIn returns the claims of the emulator's app in a tenant, for Audience.
func (e *Emulator) ClaimsIn(tenantID string) Claims {
	return Claims{tenantID, e.ClientID, Audience}
}

// Expect fails the test unless the token is valid and has these claims.
func (e *Emulator) Expect(token string, want Claims) {
	e.t.Helper()
	var got Claims
	e.run("verify_token", map[string]string{"token": token}, &got)
	if got != want {
		e.t.Errorf("the token has %+v, want %+v", got, want)
	}
}

// ExpectRequests fails the test unless the emulator has had this many requests.
func (e *Emulator) ExpectRequests(want int) {
	e.t.Helper()
	var counts map[string]int
	e.run("counts", map[string]string{}, &counts)
	if got := counts["request_count"]; got != want {
		e.t.Errorf("the emulator had %d requests, want %d", got, want)
	}
}

func (e *Emulator) run(operation string, fields map[string]string, result any) {
	e.t.Helper()
	body, err := json.Marshal(fields)
	Check(e.t, err)
	response, err := http.Post(e.URL+"/_emulator/"+operation, "application/json", bytes.NewReader(body))
	Check(e.t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		e.t.Fatalf("%s: %s", operation, response.Status)
	}
	Check(e.t, json.NewDecoder(response.Body).Decode(result))
}

// Check ends the test on an error.
func Check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
