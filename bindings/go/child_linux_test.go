//go:build !aztoken_cgo

package aztoken

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// backendPID finds the one child that this process has for all its credentials.
func backendPID() int {
	must(Clouds())
	var found []int
	for _, path := range must(filepath.Glob("/proc/[0-9]*/stat")) {
		var pid, parent int
		var state string
		stat, _ := os.ReadFile(path)
		if _, err := fmt.Sscanf(string(stat), "%d (aztoken) %s %d", &pid, &state, &parent); err == nil && parent == os.Getpid() {
			found = append(found, pid)
		}
	}
	if len(found) != 1 {
		panic(fmt.Sprint("expected one child, and found ", found))
	}
	return found[0]
}

// killChild leaves the next call to start another.
func killChild(t *testing.T) {
	pid, s := backendPID(), sharedSession()
	check(t, syscall.Kill(pid, syscall.SIGKILL))
	<-s.done
}

func writeProgram(t *testing.T, directory, script string) string {
	path := filepath.Join(directory, "aztoken")
	check(t, os.WriteFile(path, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	return path
}

func TestTheChildGetsNoSecretBesideItsPipe(t *testing.T) {
	e := startEmulator(t)
	config := e.config()
	t.Setenv("AZURE_CLIENT_SECRET", config.ClientSecret)
	for _, name := range inherited[1:] {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	killChild(t)
	config.ClientSecret = ""
	tokenOf(t, must(FromEnv(config)))
	pid := backendPID()
	read := func(name string) string { return string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name)))) }
	equal(t, "environment", read("environ"), "AZTOKEN_ALLOWED_HOSTS="+loopback+"\x00")
	equal(t, "arguments", read("cmdline"), os.Getenv("AZTOKEN_BINARY")+"\x00serve\x00--stdio\x00")
	equal(t, "process group", must(syscall.Getpgid(pid)), pid)
}

func TestACallOutlivesTheChildsDeath(t *testing.T) {
	e := startEmulator(t)
	c := e.credential()
	e.hangNext()
	result := inBackground(func() (Token, error) { return c.Token(t.Context(), scope) })
	e.awaitRequests(1)
	killChild(t)
	check(t, <-result)
	e.expectRequests(2)
}

func TestKeepWarmResumesInANewChild(t *testing.T) {
	e := startEmulator(t)
	config := e.config()
	config.KeepWarm = []string{scope}
	c := newCredential(t, config)
	e.awaitRequests(1)
	killChild(t)
	e.awaitRequests(2)
	c.Close()
	eventually(t, "it ends", func() bool { return pendingCalls() == 0 })
}

func TestTheChildEndsWithItsParent(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		fmt.Println(backendPID())
		io.Copy(io.Discard, os.Stdin)
		return
	}
	parent := exec.Command(must(os.Executable()), "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "BE_THE_PARENT=1")
	defer must(parent.StdinPipe()).Close()
	stdout := bufio.NewReader(must(parent.StdoutPipe()))
	check(t, parent.Start())
	pid := must(strconv.Atoi(strings.TrimSpace(must(stdout.ReadString('\n')))))
	check(t, parent.Process.Kill())
	parent.Wait()
	eventually(t, "the child has exited", func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestAProgramThatFailsTheGreetingIsSentNothingElse(t *testing.T) {
	killChild(t)
	for script, mentions := range map[string]string{
		`echo "no such command: serve" >&2; exit 2`:                  "no such command: serve",
		`echo '{"type":"error","error":{"message":"too new"}}'`:      "too new",
		`echo '{"type":"hello","version":2}'; exec cat >> "$0.seen"`: "version 1",
	} {
		program := writeProgram(t, t.TempDir(), script)
		t.Setenv("AZTOKEN_BINARY", program)
		expectError(t, errorOf(New(Config{ClientSecret: "s"})), ErrConfig, mentions)
		seen, _ := os.ReadFile(program + ".seen")
		equal(t, "it was sent a submit", strings.Contains(string(seen), "submit"), false)
	}
}

func TestAChildThatKeepsDyingIsStartedTwiceForACall(t *testing.T) {
	killChild(t)
	program := writeProgram(t, t.TempDir(), `echo >> "$0.starts"; echo '{"type":"hello","version":1}'; printf '{"type":"res'`)
	t.Setenv("AZTOKEN_BINARY", program)
	expectError(t, errorOf(Clouds()), ErrUnavailable, "child ended")
	equal(t, "starts", len(must(os.ReadFile(program+".starts"))), 2)
}

func TestALineFromTheChildIsLimited(t *testing.T) {
	const script = `echo '{"type":"hello","version":1}'
printf '{"type":"error","error":{"kind":"protocol","message":"it was read"}}'
head -c %d /dev/zero | tr '\0' ' '; echo; exec cat > /dev/null`
	killChild(t)
	t.Setenv("AZTOKEN_BINARY", writeProgram(t, t.TempDir(), fmt.Sprintf(script, maxReply-100)))
	expectError(t, errorOf(Clouds()), ErrProtocol, "it was read")
	t.Setenv("AZTOKEN_BINARY", writeProgram(t, t.TempDir(), fmt.Sprintf(script, maxReply)))
	expectError(t, errorOf(Clouds()), ErrUnavailable, "child ended")
}

func TestTheProgramIsNamedOrBesideOrOnPathButNeverInTheWorkingDirectory(t *testing.T) {
	killChild(t)
	working := t.TempDir()
	writeProgram(t, working, "")
	t.Chdir(working)
	t.Setenv("AZTOKEN_BINARY", "")
	t.Setenv("PATH", ".::")
	expectError(t, errorOf(New(Config{})), ErrConfig, "cargo install")

	onPath := writeProgram(t, t.TempDir(), "")
	t.Setenv("PATH", ".:"+filepath.Dir(onPath))
	equal(t, "on PATH", must(findProgram()), onPath)

	beside := filepath.Join(filepath.Dir(must(os.Executable())), "aztoken")
	check(t, os.Symlink(writeProgram(t, t.TempDir(), ""), beside))
	defer os.Remove(beside)
	equal(t, "beside", must(findProgram()), beside)

	t.Setenv("AZTOKEN_BINARY", onPath)
	equal(t, "named", must(findProgram()), onPath)
	t.Setenv("AZTOKEN_BINARY", "~/aztoken")
	t.Setenv("HOME", filepath.Dir(onPath))
	equal(t, "in the home", must(findProgram()), onPath)
	t.Setenv("HOME", "")
	expectError(t, errorOf(findProgram()), ErrConfig, "no home directory")
	t.Setenv("AZTOKEN_BINARY", "./aztoken")
	expectError(t, errorOf(findProgram()), ErrConfig, "absolute")
	t.Setenv("AZTOKEN_BINARY", onPath+".missing")
	expectError(t, errorOf(findProgram()), ErrConfig, "cargo install")
}

func TestACallbackOutlivesTheChildsDeath(t *testing.T) {
	e := startEmulator(t)
	callback, calls := e.asserting()
	c := newCredential(t, e.withCallback(callback))
	tokenOf(t, c)
	killChild(t)
	c.memo.clear()
	tokenOf(t, c)
	equal(t, "calls", calls.Load(), 2)
}
