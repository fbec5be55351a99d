package driver

import (
	"os"
	"time"
)

const lockPoll = 2 * time.Millisecond

// guard releases a lock, and leaves its file open: the engine may still ask whether that was removed.
type guard struct{ file *os.File }

func (g guard) Close() error { return unlock(g.file) }

// locked hands a lock to the engine. A nil file means that another process has it.
func (i *Instance) locked(file *os.File, err error) (outcome, error) {
	if file == nil {
		return outcome{"busy": nil}, err
	}
	return outcome{"locked": map[string]uint64{"guard": i.hold(guard{file}), "file": i.hold(file)}}, nil
}

func lockFile(path string) (*os.File, error) {
	file, err := lockOrClose(openPrivate(path, os.O_WRONLY|os.O_CREATE))
	if file == nil {
		return nil, err
	}
	if isRemoved(file) {
		return nil, file.Close()
	}
	// So that it is not taken for a leftover.
	os.Chtimes(path, time.Time{}, time.Now())
	return file, nil
}

func lockDirectory(path string, patience time.Duration) (*os.File, error) {
	for began := time.Now(); ; time.Sleep(lockPoll) {
		file, err := lockOrClose(os.Open(path))
		if file != nil || err != nil || time.Since(began) > patience {
			return file, err
		}
	}
}

func lockOrClose(file *os.File, err error) (*os.File, error) {
	if err != nil {
		return nil, err
	}
	if isOurs, err := tryLock(file); !isOurs {
		file.Close()
		return nil, err
	}
	return file, nil
}
