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
// By default the package is pure Go, and needs no other program. Its logic is aztoken's Rust, translated to
// Go source, and its I/O is the standard library's.
//
// With the build tag aztoken_cgo it links libaztoken.a instead, which pkg-config finds.
package aztoken
