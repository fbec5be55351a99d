//go:build !with_aztoken

package main

func credential() func() string { return func() string { return "" } }
