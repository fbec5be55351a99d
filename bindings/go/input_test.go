package aztoken

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestConfigHasAFieldForEachSetting(t *testing.T) {
	want, got := map[string]string{}, map[string]string{}
	types := map[string]string{"Text": "string", "Path": "string", "Secret": "hidden", "Flag": "bool", "Seconds": "float64", "List": "slice"}
	for _, row := range inRust("catalog/table.rs", `(?m)^    [A-Z]\w+ (\w+): (\w+)`) {
		want[row[1]] = types[row[2]]
	}
	want["proxy"], want["msi_endpoint"] = "hidden", "hidden"
	want["assertion_callback"], want["prompt"] = "func", "func"
	want["ca_data"], want["callback_key"] = "slice", "string"
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Config]()) {
		name := settingName(field)
		equal(t, "the field's name", strings.ToLower(strings.Replace(field.Name, "CertificateData", "Certificate", 1)), strings.ReplaceAll(name, "_", ""))
		got[name] = field.Type.Kind().String()
		if field.Tag.Get("aztoken") == "secret" {
			got[name] = "hidden"
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("Config has\n%v\nand the catalog has\n%v", got, want)
	}
}

func TestEachSourceHasAConstant(t *testing.T) {
	rows, source := inRust("source.rs", `(?m)^ +[A-Z]\w+ (\w+), proves_app`), string(must(os.ReadFile("source.go")))
	equal(t, "constants", strings.Count(source, " Source = "), len(rows))
	for _, row := range rows {
		equal(t, "a constant for "+row[1], strings.Contains(source, fmt.Sprintf(" Source = %q", row[1])), true)
	}
}

func inRust(file, pattern string) [][]string {
	return regexp.MustCompile(pattern).FindAllStringSubmatch(string(must(os.ReadFile("../../ffi/settings/src/"+file))), -1)
}

func TestBadSettingsAreErrorsAndNeverAnotherIdentity(t *testing.T) {
	e := startEmulator(t)
	for _, test := range []struct {
		mentions string
		change   func(*Config)
	}{
		{"client_id", func(c *Config) { c.ClientID = "" }},
		{"client_id", func(c *Config) { c.ClientID = "  " }},
		{"tenant_id", func(c *Config) { c.TenantID = "" }},
		{"client_secrett", func(c *Config) { c.Source = "client_secrett" }},
		{"system_assigned", func(c *Config) { *c = Config{Source: ManagedIdentity, MSIEndpoint: e.fields["imds_url"]} }},
		{"timeout_seconds", func(c *Config) { c.TimeoutSeconds = -1 }},
		{"timeout_seconds", func(c *Config) { c.TimeoutSeconds = math.NaN() }},
		{"allowed_hosts", func(c *Config) { c.AllowedHosts = []string{""} }},
		{"client_secret is not UTF-8", func(c *Config) { c.ClientSecret = "a\xff" }},
		{"keep_warm is not UTF-8", func(c *Config) { c.KeepWarm = []string{"a\xff"} }},
	} {
		config := e.config()
		test.change(&config)
		expectError(t, errorOf(New(config)), ErrConfig, test.mentions)
	}
	expectError(t, errorOf(New(Config{ClientSecret: strings.Repeat("s", 5<<20)})), ErrTooLarge, "MiB")
	e.expectRequests(0)
}

func TestAnEmptyListOfAllowedHostsDoesNotAllowEveryHost(t *testing.T) {
	config := startEmulator(t).config()
	config.AllowedHosts = []string{}
	expectError(t, errorOf(New(config)), ErrConfig, "allowed_hosts")
}

func TestBadRequestsAreErrors(t *testing.T) {
	e := startEmulator(t)
	c, scopes := e.credential(), []string{scope}
	tokenOf(t, c)
	for _, test := range []struct {
		mentions string
		request  TokenRequest
	}{
		{"scope", TokenRequest{}},
		{"scope", TokenRequest{Scopes: []string{""}}},
		{"UTF-8", TokenRequest{Scopes: []string{"\xff"}}},
		{"additional_tenants", TokenRequest{Scopes: scopes, TenantID: "other.example"}},
		{"claims", TokenRequest{Scopes: scopes, Claims: "{"}},
		{"Timeout", TokenRequest{Scopes: scopes, Timeout: -1}},
	} {
		expectError(t, errorOf(c.TokenWith(t.Context(), test.request)), ErrConfig, test.mentions)
	}
	var noContext context.Context
	expectError(t, errorOf(c.Token(noContext, scope)), ErrConfig, "context")
	expectError(t, errorOf(c.ScopeFor(t.Context(), "grpah")), ErrConfig, "grpah")
	for _, unbuilt := range []*Credential{nil, {}} {
		expectError(t, errorOf(unbuilt.Token(t.Context(), scope)), ErrConfig, "New")
		check(t, unbuilt.Close())
	}
	e.expectRequests(1)
}

func TestNothingPrintedLoggedOrMarshalledHoldsASecret(t *testing.T) {
	e := startEmulator(t)
	c := e.credential()
	token, config := tokenOf(t, c), e.config()
	secret := config.ClientSecret
	config.FederatedToken, config.Proxy, config.MSIEndpoint = secret, "http://user:"+secret+"@localhost", "http://localhost/"+secret
	config.AuthorityHost, config.MetadataHost, config.KubernetesAPI = config.Proxy, "user:"+secret+"@localhost", "https://localhost?sig="+secret
	config.Command = []string{"mint", "--password", secret}
	type exported struct {
		Config     Config
		Token      Token
		Credential *Credential
	}
	type unexported struct {
		config     *Config
		credential *Credential
	}

	var out bytes.Buffer
	for _, value := range []any{
		config, &config, token, &token, c, reflect.ValueOf(c).Elem().Interface(), []Config{config}, map[string]Token{"": token},
		exported{config, token, c}, unexported{nil, c},
	} {
		for _, verb := range strings.Fields("%v %+v %#v %s %q %x %d %t %c %U %e %10.3v") {
			fmt.Fprintf(&out, verb, value)
		}
		out.Write(must(json.Marshal(value)))
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "value", value)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "value", value)
	}
	fmt.Fprintf(&out, "%v %+[1]v %#[1]v", unexported{&config, c})
	for _, hidden := range []string{secret, token.Value} {
		for _, spelling := range []string{hidden, fmt.Sprintf("%x", hidden), strings.Trim(fmt.Sprint([]byte(hidden)), "[]")} {
			equal(t, "a secret shows", strings.Contains(out.String(), spelling), false)
		}
	}
	equal(t, "the ids show", strings.Contains(fmt.Sprint(config), config.ClientID) && strings.Contains(fmt.Sprint(c), config.ClientID), true)
	equal(t, "the Config is unchanged", config.ClientSecret, secret)
	equal(t, "its command is unchanged", config.Command[2], secret)
	plain := fmt.Sprint(Config{AuthorityHost: "https://localhost", Command: config.Command})
	equal(t, "a plain URL and the program show", plain, `aztoken.Config{AuthorityHost:"https://localhost", Command:[]string{"mint", "[redacted]"}}`)
}
