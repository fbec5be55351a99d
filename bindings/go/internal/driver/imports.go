package driver

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// The numbers of these two lists stand in ffi/wasm/src/go.rs too.
const (
	emittedMessage = iota
	emittedWork
	emittedOutcome
)

const (
	queryVariable = iota
	queryVariables
	queryIsAbsolute
	queryAbsolute
	querySplitPaths
	queryUTCOffset
	queryBootID
)

// imports are the functions that the module calls. None of them blocks, or calls the module.
type imports struct {
	memory  *[]byte
	clock   func() Reading
	now     Reading
	emitted []emission
	answer  string
	backup  map[[32]byte][]byte
	// handles holds callers' contexts under their operations' ids, and locks under numbers that count
	// down from the top, so that the two never meet.
	handles  map[uint64]any
	lastLock uint64
}

type emission struct {
	kind  int32
	id    uint64
	bytes []byte
}

func (m *imports) Xuptime() int64 { return m.time().Uptime }

func (m *imports) Xwall() int64 { return m.time().Wall }

// time reads the clocks once in each call of the module.
func (m *imports) time() Reading {
	if m.now == (Reading{}) {
		m.now = m.clock()
	}
	return m.now
}

func (m *imports) Xemit(kind int32, id int64, at, size int32) {
	m.emitted = append(m.emitted, emission{kind, uint64(id), bytes.Clone(m.bytes(at, size))})
}

func (m *imports) Xkeep(nameAt, at, size int32) {
	name, record := [32]byte(m.bytes(nameAt, 32)), m.bytes(at, size)
	if bytes.Equal(m.backup[name], record) {
		return
	}
	clear(m.backup[name])
	if size == 0 {
		delete(m.backup, name)
	} else {
		m.backup[name] = bytes.Clone(record)
	}
}

func (m *imports) Xrelease(id int64) {
	if lock, ok := m.handles[uint64(id)].(io.Closer); ok {
		lock.Close()
	}
	delete(m.handles, uint64(id))
}

func (m *imports) Xask(query, at, size int32) int32 {
	answer, known := describeSystem(query, string(m.bytes(at, size)))
	if !known {
		return -1
	}
	m.answer = answer
	return int32(len(answer))
}

func (m *imports) Xanswer(at int32) {
	copy(m.bytes(at, int32(len(m.answer))), m.answer)
	m.answer = ""
}

func (m *imports) bytes(at, size int32) []byte { return (*m.memory)[at:][:size] }

func (m *imports) hold(lock io.Closer) uint64 {
	m.lastLock--
	m.handles[m.lastLock] = lock
	return m.lastLock
}

// wipe lets go of all that an ended module held.
func (m *imports) wipe() {
	clear(*m.memory)
	*m.memory, m.emitted = nil, nil
	for id := range m.handles {
		m.Xrelease(int64(id))
	}
}

// describeSystem separates the items of a list with NUL.
func describeSystem(query int32, argument string) (answer string, known bool) {
	switch query {
	case queryVariable:
		answer, known = os.LookupEnv(argument)
	case queryVariables:
		answer, known = strings.Join(os.Environ(), "\x00"), true
	case queryIsAbsolute:
		known = filepath.IsAbs(argument)
	case queryAbsolute:
		directory, path, _ := strings.Cut(argument, "\x00")
		answer, known = absolute(directory, path)
	case querySplitPaths:
		answer, known = strings.Join(filepath.SplitList(argument), "\x00"), true
	case queryUTCOffset:
		seconds, err := strconv.ParseInt(argument, 10, 64)
		_, offset := time.Unix(seconds, 0).Zone()
		answer, known = strconv.Itoa(offset), err == nil
	case queryBootID:
		answer, known = bootID()
	}
	return strings.ToValidUTF8(answer, "\uFFFD"), known
}
