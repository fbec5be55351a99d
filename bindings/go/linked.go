//go:build aztoken_cgo

package aztoken

/*
// pkg-config's -laztoken prefers the shared library. The archive comes first, so that goes unused.
#cgo LDFLAGS: -l:libaztoken.a -Wl,--as-needed
#cgo pkg-config: --static aztoken
#include <aztoken.h>
#include <string.h>
*/
import "C"

import "unsafe"

// linked is a session of the library in this process. Its reader is the one goroutine that blocks
// in C.
type linked struct{ session *C.aztoken_session }

func connect() (backend, error) {
	var session *C.aztoken_session
	var failure *C.aztoken_error
	if C.aztoken_session_new(&session, &failure) != C.AZTOKEN_OK {
		return nil, libraryError(failure)
	}
	return linked{session}, nil
}

func (l linked) submit(id uint64, message []byte) error {
	text := append(message, 0)
	defer clear(text)
	var failure *C.aztoken_error
	if C.aztoken_session_submit(l.session, C.uint64_t(id), (*C.char)(unsafe.Pointer(&text[0])), &failure) != C.AZTOKEN_OK {
		return libraryError(failure)
	}
	return nil
}

func (l linked) cancel(id uint64) error {
	// This fails only for an operation that has ended meanwhile.
	C.aztoken_session_cancel(l.session, C.uint64_t(id), nil)
	return nil
}

func (l linked) next() ([]byte, error) {
	var message *C.char
	var failure *C.aztoken_error
	if C.aztoken_session_next(l.session, -1, &message, &failure) != C.AZTOKEN_OK {
		return nil, libraryError(failure)
	}
	defer C.aztoken_session_message_free(message)
	return C.GoBytes(unsafe.Pointer(message), C.int(C.strlen(message))), nil
}

func (l linked) stop() { C.aztoken_session_close(l.session) }

func (l linked) release() { C.aztoken_session_free(l.session) }

// libraryError frees failure, which may be nil. An operation's own errors come as JSON instead.
func libraryError(failure *C.aztoken_error) *Error {
	defer C.aztoken_error_free(failure)
	message := "the library's session ended"
	if failure != nil {
		message += ": " + C.GoString(C.aztoken_error_message(failure))
	}
	return &Error{Kind: KindUnavailable, Message: message, Hint: "the next call starts another", cause: errLost}
}
