//go:build aztoken_cgo

package aztoken

import (
	"debug/elf"
	"os"
	"strings"
	"testing"
)

func backendPID() int { return os.Getpid() }

func TestTheLibraryIsLinkedStatically(t *testing.T) {
	program := must(elf.Open(must(os.Executable())))
	defer program.Close()
	equal(t, "needs libaztoken.so", strings.Contains(strings.Join(must(program.ImportedLibraries()), " "), "aztoken"), false)
}
