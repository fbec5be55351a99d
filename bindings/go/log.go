package aztoken

import (
	"context"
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
	shared.Lock()
	running := shared.session != nil && !shared.session.ended()
	shared.Unlock()
	if running {
		// If this fails the session has ended, and the next one starts with the new level.
		_ = callLocal(logOperation(), nil)
	}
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
func record(level slog.Level, message string) {
	l := logger.Load()
	if l == nil {
		if level < slog.LevelWarn {
			return
		}
		l = slog.Default()
	}
	select {
	case records() <- func() { l.Log(context.Background(), level, message, "library", "aztoken") }:
	default:
	}
}

var records = sync.OnceValue(func() chan<- func() {
	queue := make(chan func(), 1024)
	go func() {
		for write := range queue {
			write()
		}
	}()
	return queue
})
