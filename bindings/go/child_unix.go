//go:build !aztoken_cgo && unix

package aztoken

import (
	"os/exec"
	"syscall"
)

// detach keeps Ctrl-C from the child, since a parent that shuts down gracefully still needs tokens.
func detach(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
