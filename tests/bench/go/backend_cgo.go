//go:build aztoken_cgo

package main

// #include <malloc.h>
import "C"

const backend = "cgo"

// nativeBytes returns what is in use of the C heap, from which the library allocates.
func nativeBytes() float64 {
	info := C.mallinfo2()
	return float64(info.uordblks + info.hblkhd)
}
