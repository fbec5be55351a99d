//go:build aztoken_cgo

package aztoken

import (
	"debug/elf"
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestTheLibraryIsLinkedStatically(t *testing.T) {
	program := must(elf.Open(must(os.Executable())))
	defer program.Close()
	equal(t, "needs libaztoken.so", strings.Contains(strings.Join(must(program.ImportedLibraries()), " "), "aztoken"), false)
}

func TestWrapTransportSaysThatItNeedsTheDefaultBackend(t *testing.T) {
	client := NewClient(ClientOptions{WrapTransport: func(base http.RoundTripper) http.RoundTripper { return base }})
	expectError(t, errorOf(client.New(t.Context(), Config{})), ErrConfig, "default backend")
}
