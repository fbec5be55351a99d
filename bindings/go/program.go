//go:build !aztoken_cgo

package aztoken

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const installHint = "install it with `cargo install --locked --path bindings/cli` in aztoken's source, " +
	"then put it on PATH or beside this program, or set AZTOKEN_BINARY to its absolute path"

// findProgram takes no relative path: whoever can write to the working directory would get the
// secrets.
func findProgram() (string, error) {
	if named := os.Getenv("AZTOKEN_BINARY"); named != "" {
		if first, rest, _ := strings.Cut(filepath.ToSlash(named), "/"); first == "~" {
			home, err := os.UserHomeDir()
			if err != nil {
				return "", configError("AZTOKEN_BINARY starts with ~, but there is no home directory", "give an absolute path")
			}
			named = filepath.Join(home, rest)
		}
		if !filepath.IsAbs(named) {
			return "", configError(fmt.Sprintf("AZTOKEN_BINARY is the relative path %q", named), "give an absolute path")
		}
		program, err := exec.LookPath(named)
		if err != nil {
			return "", &Error{Kind: KindConfig, Message: "AZTOKEN_BINARY names no program: " + err.Error(), Hint: installHint, cause: err}
		}
		return program, nil
	}
	self, _ := os.Executable()
	for _, directory := range append([]string{filepath.Dir(self)}, filepath.SplitList(os.Getenv("PATH"))...) {
		if !filepath.IsAbs(directory) {
			continue
		}
		// A Go program that is itself called aztoken would start itself without end.
		if program, err := exec.LookPath(filepath.Join(directory, "aztoken")); err == nil && !sameFile(program, self) {
			return program, nil
		}
	}
	return "", &Error{Kind: KindConfig, Message: "the aztoken program is not beside this one or on PATH", Hint: installHint, cause: exec.ErrNotFound}
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
