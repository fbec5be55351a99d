package driver

import "syscall"

// endWithParent is needed because the terminal's Ctrl-C does not reach another process group.
func endWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
