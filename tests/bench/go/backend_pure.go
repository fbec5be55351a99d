//go:build !aztoken_cgo

package main

const backend = "pure"
