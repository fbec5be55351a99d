package aztoken

import (
	"os"
	"slices"
	"strings"
	"sync/atomic"
)

// environment is the process's variables at one moment. Credentials share it for as long as they do not
// change, and a backend is sent it once, so a pod's hundreds of variables cost a credential nothing.
type environment struct{ variables []string }

var lastEnvironment atomic.Pointer[environment]

func currentEnvironment() *environment {
	variables := os.Environ()
	if last := lastEnvironment.Load(); last != nil && slices.Equal(last.variables, variables) {
		return last
	}
	current := &environment{variables}
	lastEnvironment.Store(current)
	return current
}

func (e *environment) operation() operation {
	variables := map[string]string{}
	for _, variable := range e.variables {
		name, value, _ := strings.Cut(variable, "=")
		if _, seen := variables[name]; !seen && name != "" && allUTF8(name) {
			variables[name] = value
		}
	}
	return operation{name: "set_environment", args: map[string]any{"variables": variables}}
}
