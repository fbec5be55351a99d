//go:build aztoken_cgo && !cgo

package aztoken

// This fails to compile, and the name says why.
type backends = the_build_tag_aztoken_cgo_needs_CGO_ENABLED_1
