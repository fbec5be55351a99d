package aztoken

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
)

// maxMessage keeps a submit below what the child reads as one line. It could not say which call a
// longer one belonged to.
const maxMessage = 2 << 20

// envelope is all that a credential is built from.
type envelope struct {
	Settings    json.RawMessage   `json:"settings,omitempty"`
	Environment map[string]string `json:"environment"`
	Directory   string            `json:"directory,omitempty"`
	Callback    string            `json:"callback,omitempty"`
	Prompt      string            `json:"prompt,omitempty"`
}

// identity is an envelope's members, encoded once. It is a function so that no printer that uses
// reflection can reach the secrets.
type identity struct{ members func() []byte }

// capture adds the process's variables and directory as they are now.
func (e envelope) capture() (*identity, error) {
	e.Environment = map[string]string{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if _, seen := e.Environment[name]; !seen && name != "" && allUTF8(name) {
			e.Environment[name] = value
		}
	}
	// A process whose directory is gone can still use absolute paths.
	e.Directory, _ = os.Getwd()
	object, err := json.Marshal(e)
	if err != nil {
		return nil, configError("the settings cannot be written as JSON", "check their values")
	}
	return &identity{func() []byte { return object[1 : len(object)-1] }}, nil
}

// operation is one named call to the backend.
type operation struct {
	name     string
	identity *identity
	// credential is a handle's number, or 0.
	credential uint64
	args       any
	// closed, if it is not nil, ends the wait with ErrClosed.
	closed <-chan struct{}
}

func (op operation) encode(id uint64) ([]byte, error) {
	message := fmt.Appendf(nil, `{"type":"submit","id":%d,"op":%q`, id, op.name)
	if op.args != nil {
		args, err := json.Marshal(op.args)
		if err != nil {
			return nil, configError("the request cannot be written as JSON", "check its values")
		}
		message = append(append(message, `,"args":`...), args...)
	}
	if op.credential != 0 {
		message = fmt.Appendf(message, `,"credential":%d`, op.credential)
	}
	if op.identity != nil {
		message = append(append(message, ','), op.identity.members()...)
	}
	if len(message) >= maxMessage {
		return nil, &Error{
			Kind:    KindTooLarge,
			Message: fmt.Sprintf("the settings, the environment and the request are over %d MiB", maxMessage>>20),
			Hint:    "look for a value that holds a whole file by mistake",
		}
	}
	return append(message, '}'), nil
}

// event is any message from the backend.
type event struct {
	Type    string          `json:"type"`
	ID      uint64          `json:"id"`
	Value   json.RawMessage `json:"value"`
	Error   *wireError      `json:"error"`
	Level   string          `json:"level"`
	Message string          `json:"message"`

	Request       uint64 `json:"request"`
	Callback      string `json:"callback"`
	Audience      string `json:"audience"`
	URL           string `json:"url"`
	UserCode      string `json:"user_code"`
	TimeoutMillis int64  `json:"timeout_ms"`
}

// decodeEvent leaves a message of a later version's type empty, whatever its keys hold.
func decodeEvent(message []byte) (event, error) {
	var e event
	err := json.Unmarshal(message, &e)
	if err != nil && (e.Type == "" || e.Type == "result" || e.Type == "callback" || e.Type == "prompt" || e.Type == "error") {
		return event{}, unreadable()
	}
	return e, nil
}

type wireError struct {
	Kind             Kind   `json:"kind"`
	Message          string `json:"message"`
	Hint             string `json:"hint"`
	AADSTS           int    `json:"aadsts"`
	Status           int    `json:"status"`
	CorrelationID    string `json:"correlation_id"`
	RetryAfterMillis int64  `json:"retry_after_ms"`
	Claims           string `json:"claims"`
}

func (w *wireError) public() *Error {
	return &Error{
		Kind: w.Kind, Message: w.Message, Hint: w.Hint, AADSTS: w.AADSTS, Status: w.Status,
		CorrelationID: w.CorrelationID, RetryAfter: time.Duration(w.RetryAfterMillis) * time.Millisecond, Claims: w.Claims,
	}
}

// unreadable does not quote the message, which may hold a token.
func unreadable() *Error {
	return &Error{Kind: KindProtocol, Message: "a message from the backend cannot be read", Hint: "install an aztoken as new as this module"}
}
