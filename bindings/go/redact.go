package aztoken

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
)

const redacted = "[redacted]"

// bareConfig is a Config without the methods that hide secrets.
type bareConfig Config

// Format prints the fields that are set, with secrets hidden, whatever the verb.
func (c Config) Format(f fmt.State, _ rune) { fmt.Fprint(f, c.String()) }

// String lists the fields that are set, with secrets hidden.
func (c Config) String() string {
	var fields []string
	for field, value := range c.hidden().set {
		fields = append(fields, fmt.Sprintf("%s:%#v", field.Name, shown(value)))
	}
	return "aztoken.Config{" + strings.Join(fields, ", ") + "}"
}

// LogValue is a group of the settings that are set, with secrets hidden.
func (c Config) LogValue() slog.Value {
	var attributes []slog.Attr
	for field, value := range c.hidden().set {
		attributes = append(attributes, slog.Any(settingName(field), shown(value)))
	}
	return slog.GroupValue(attributes...)
}

// MarshalJSON writes the settings that are set, with secrets hidden.
func (c Config) MarshalJSON() ([]byte, error) { return json.Marshal(bareConfig(*c.hidden())) }

func shown(value reflect.Value) any {
	if value.Kind() == reflect.Func {
		return "[func]"
	}
	if bytes, ok := value.Interface().([]byte); ok {
		return string(bytes)
	}
	return value.Interface()
}

func (c Config) hidden() *Config {
	for field, value := range c.set {
		switch field.Tag.Get("aztoken") {
		case "secret":
			value.Set(reflect.ValueOf(redacted).Convert(field.Type))
		case "url":
			// A password stands before an @, and a key in the query.
			if strings.ContainsAny(value.String(), "@?") {
				value.SetString(redacted)
			}
		case "command":
			// A new slice, since the caller's Config shares the old one.
			if len(c.Command) > 1 {
				c.Command = []string{c.Command[0], redacted}
			}
		}
	}
	return &c
}
