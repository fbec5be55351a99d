package aztoken

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
)

var (
	logger    atomic.Pointer[slog.Logger]
	logLevels = []struct {
		name  string
		level slog.Level
	}{{"debug", slog.LevelDebug}, {"info", slog.LevelInfo}, {"warn", slog.LevelWarn}}
)

// SetLogger sends records to l, at the levels that it has enabled now. Until then, and after
// SetLogger(nil), only warnings are logged, to [slog.Default]. No record holds a secret or a token.
func SetLogger(l *slog.Logger) {
	logger.Store(l)
	for s := range sessions.Range {
		s.(*session).tell(logOperation())
	}
}

// sessions has, as its keys, those that send their records.
var sessions sync.Map

func (s *session) subscribeToLog() {
	if sharesLog && s.client != DefaultClient().shared {
		// The default client's session sends the records of all. If it cannot start, nor could s.
		_, _ = DefaultClient().shared.session()
		return
	}
	sessions.Store(s, nil)
	s.tell(logOperation())
}

// logOperation asks the backend for the records that the logger wants.
func logOperation() operation {
	return operation{name: "log", args: map[string]string{"level": wantedLevel(logger.Load())}}
}

func wantedLevel(l *slog.Logger) string {
	if l == nil {
		return "warn"
	}
	for _, known := range logLevels {
		if l.Enabled(context.Background(), known.level) {
			return known.name
		}
	}
	return "off"
}

func parseLevel(name string) slog.Level {
	for _, known := range logLevels {
		if known.name == name {
			return known.level
		}
	}
	return slog.LevelWarn
}

// record never waits, since a handler may be slow or may itself need a token. It drops what a
// handler is too far behind to take.
func record(level slog.Level, message string, attributes ...slog.Attr) {
	l := logger.Load()
	if l == nil {
		if level < slog.LevelWarn {
			return
		}
		l = slog.Default()
	}
	select {
	case records() <- func() {
		l.LogAttrs(context.Background(), level, message, append(attributes, slog.String("library", "aztoken"))...)
	}:
	default:
	}
}

var records = sync.OnceValue(func() chan<- func() {
	queue := make(chan func(), 1024)
	go func() {
		for write := range queue {
			func() {
				// A handler's panic has nowhere to be logged.
				defer func() { _ = recover() }()
				write()
			}()
		}
	}()
	return queue
})

// contain keeps a panic of the application's function from ending the process on a goroutine of ours.
func contain(name string, function func()) {
	defer func() {
		if value := recover(); value != nil {
			record(slog.LevelWarn, fmt.Sprintf("%s panicked: %v", name, value))
		}
	}()
	function()
}
