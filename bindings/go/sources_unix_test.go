//go:build unix

package aztoken

import (
	"os"
	"path/filepath"
	"testing"
)

func TestACommandSuppliesTheAssertion(t *testing.T) {
	e := startEmulator(t)
	config := e.config()
	config.ClientSecret, config.Command = "", []string{"cat", e.fields["federated_token_file"]}
	equal(t, "source", tokenOf(t, newCredential(t, config)).Source, AssertionCommand)
}

func TestAnEmptyEnvironmentLeadsToAz(t *testing.T) {
	directory := t.TempDir()
	script := "#!/bin/sh\necho '{\"id\": \"sub\", \"tenantId\": \"az.example\", \"environmentName\": \"AzureCloud\"}'\n"
	check(t, os.WriteFile(filepath.Join(directory, "az"), []byte(script), 0o700))
	t.Setenv("PATH", directory)
	t.Setenv("AZURE_CONFIG_DIR", directory)
	c := must(FromEnv())
	equal(t, "source", c.Source(), AzureCLI)
	equal(t, "ids", [2]string{c.TenantID(), c.SubscriptionID()}, [2]string{"az.example", "sub"})
}
