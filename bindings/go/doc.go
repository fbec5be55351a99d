// Package aztoken gets Microsoft Entra ID (Azure AD) access tokens, caches them and refreshes them
// in the background.
//
//	credential, err := aztoken.FromEnv()
//	if err != nil {
//		return err
//	}
//	token, err := credential.Token(ctx, "https://vault.azure.net/.default")
//
// Ask for the token every time that you need it. While a valid one is cached no call waits for
// the network, and an expired one is never returned.
//
// # Backends
//
// By default the package is pure Go. It starts one child, "aztoken serve --stdio", which all
// credentials share. The program is the one that AZTOKEN_BINARY names, or else the one beside the
// running program, or else the one on PATH.
//
// With the build tag aztoken_cgo it links libaztoken.a, which pkg-config finds, and has no child.
package aztoken
