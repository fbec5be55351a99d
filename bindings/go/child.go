//go:build !aztoken_cgo

package aztoken

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"
)

const (
	protocolVersion = 1
	// maxReply is well above the largest token that the child accepts from a server.
	maxReply = 16 << 20
)

// inherited is all that the child's environment holds: what loading a program and resolving a
// name need, and the limit on hosts. A credential's own variables go through the pipe.
var inherited = []string{"AZTOKEN_ALLOWED_HOSTS", "LD_LIBRARY_PATH", "LOCALDOMAIN", "RES_OPTIONS", "SYSTEMROOT"}

// child is "aztoken serve --stdio". It exits when its stdin closes, and so with this process.
type child struct {
	command *exec.Cmd
	stdin   io.WriteCloser
	stdout  io.Closer
	lines   *bufio.Scanner
	stderr  firstBytes
	// wait reaps the process, and gives how it ended.
	wait func() error
}

func connect() (backend, error) {
	program, err := findProgram()
	if err != nil {
		return nil, err
	}
	c, err := startChild(program)
	if err != nil {
		return nil, &Error{Kind: KindUnavailable, Message: "the aztoken program cannot be started: " + err.Error(), Hint: installHint, cause: err}
	}
	if err := c.greet(); err != nil {
		return nil, err
	}
	return c, nil
}

func startChild(program string) (*child, error) {
	command := exec.Command(program, "serve", "--stdio")
	c := &child{command: command, wait: sync.OnceValue(command.Wait)}
	command.Env = []string{}
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	// The root, so that the child keeps no directory of the caller's in use.
	command.Dir = filepath.VolumeName(program) + string(filepath.Separator)
	command.Stderr = &c.stderr
	command.WaitDelay = time.Second
	detach(command)

	stdin, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := command.StdoutPipe()
	if err != nil {
		stdin.Close()
		return nil, err
	}
	c.stdin, c.stdout, c.lines = stdin, stdout, bufio.NewScanner(stdout)
	c.lines.Buffer(nil, maxReply)
	return c, command.Start()
}

// greet checks the version, before any secret is sent. On failure the child is gone.
func (c *child) greet() error {
	limit := time.AfterFunc(localLimit, c.stop)
	defer limit.Stop()
	// A program that has exited already shows that by its missing answer.
	_ = c.send(fmt.Appendf(nil, `{"type":"hello","version":%d}`, protocolVersion))

	var hello struct {
		Type    string
		Version int
		Error   *wireError
	}
	answered := c.lines.Scan() && json.Unmarshal(c.lines.Bytes(), &hello) == nil
	if answered && hello.Type == "hello" && hello.Version == protocolVersion {
		return nil
	}
	c.release()
	message := fmt.Sprintf("%s does not speak version %d of the protocol", c.command.Path, protocolVersion)
	if hello.Error != nil {
		message += ": " + hello.Error.Message
	} else if line := c.stderr.firstLine(); line != "" {
		message += ": " + line
	}
	return configError(message, "it may be older than this module; "+installHint)
}

func (c *child) send(message []byte) error {
	line := append(message, '\n')
	defer clear(line)
	_, err := c.stdin.Write(line)
	return err
}

func (c *child) submit(_ uint64, message []byte) error { return c.send(message) }

func (c *child) cancel(id uint64) error {
	return c.send(fmt.Appendf(nil, `{"type":"cancel","id":%d}`, id))
}

func (c *child) next() ([]byte, error) {
	// A line that the child's death cut short is no fault of the protocol.
	if c.lines.Scan() && json.Valid(c.lines.Bytes()) {
		return c.lines.Bytes(), nil
	}
	c.release()
	return nil, &Error{
		Kind:    KindUnavailable,
		Message: fmt.Sprintf("the aztoken child ended (%s)", c.command.ProcessState),
		Hint:    "the next call starts another; if this repeats, check the memory limit",
		cause:   errLost,
	}
}

func (c *child) stop() {
	// These fail only when there is nothing left to do.
	_ = c.command.Process.Kill()
	_ = c.stdin.Close()
	_ = c.stdout.Close()
}

func (c *child) release() {
	c.stop()
	_ = c.wait()
}

// firstBytes keeps the start of what is written to it.
type firstBytes struct{ kept []byte }

func (f *firstBytes) Write(data []byte) (int, error) {
	f.kept = append(f.kept, data[:min(len(data), 200-len(f.kept))]...)
	return len(data), nil
}

func (f *firstBytes) firstLine() string {
	line, _, _ := bytes.Cut(f.kept, []byte("\n"))
	return string(bytes.TrimSpace(line))
}
