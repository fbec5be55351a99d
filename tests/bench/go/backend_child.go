//go:build !aztoken_cgo

package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

const backend = "child"

// measuredChild is kept because a restarted child would hide a leak.
var measuredChild string

// nativeBytes returns the child's resident memory, less what maps files.
func nativeBytes() float64 {
	ours := fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())
	for _, path := range must(filepath.Glob("/proc/[0-9]*/status")) {
		status, err := os.ReadFile(path)
		if err != nil || !strings.Contains(string(status), ours) {
			continue
		}
		if measuredChild != "" && measuredChild != path {
			log.Fatal("the child was replaced during the measurement")
		}
		measuredChild = path
		_, rest, _ := strings.Cut(string(status), "RssAnon:")
		var kibibytes float64
		must(fmt.Sscan(rest, &kibibytes))
		return kibibytes * 1024
	}
	log.Fatal("no child is running")
	return 0
}
