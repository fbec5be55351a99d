package driver

import (
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

// uptimeMillis counts suspend. It is the clock by which every process dates what it puts in cache_dir.
func uptimeMillis(time.Time) int64 {
	const clockBoottime = 7
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clockBoottime, uintptr(unsafe.Pointer(&now)), 0)
	return now.Nano() / int64(time.Millisecond)
}

var bootID = sync.OnceValues(func() (string, bool) {
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id)), err == nil
})
