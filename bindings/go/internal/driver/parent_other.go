//go:build unix && !linux

package driver

import "syscall"

func endWithParent(*syscall.SysProcAttr) {}
