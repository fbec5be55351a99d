//go:build !aztoken_cgo && !unix

package aztoken

import "os/exec"

func detach(*exec.Cmd) {}
