//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

// cmdExits is exec with an exact exit code, or any of several, as in 0|1. A
// process that a signal killed has the code -1.
//
//	exits CODE PROGRAM [ARG...]
func cmdExits(ts *testscript.TestScript, args []string) {
	if len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	expectExit(ts, args[0], ts.Exec(args[1], args[2:]...))
}

func expectExit(ts *testscript.TestScript, want string, err error) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if !slices.Contains(strings.Split(want, "|"), strconv.Itoa(code)) {
		ts.Fatalf("exit code %d, want %s", code, want)
	}
}

// job is a program in the background.
type job struct {
	command        *exec.Cmd
	stdout, stderr string
	done           chan struct{}
	err            error // set once done is closed
}

// cmdStart runs a program in the background, with no input, and prints its id.
// It writes to $WORK/NAME.out and $WORK/NAME.err, which "await file" can watch.
//
//	start NAME PROGRAM [ARG...]
func cmdStart(ts *testscript.TestScript, args []string) {
	if len(args) < 2 || worldOf(ts).jobs[args[0]] != nil {
		ts.Fatalf("usage: start NAME PROGRAM [ARG...], with a NAME that is not in use")
	}
	// testscript does not give out its environment. env then finds PROGRAM on the script's PATH.
	ts.Check(ts.Exec("env", "-0"))
	command := exec.Command("env", args[1:]...)
	command.Env = strings.Split(strings.TrimSuffix(ts.ReadFile("stdout"), "\x00"), "\x00")
	command.Dir = ts.MkAbs(".")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}

	base := filepath.Join(ts.Getenv("WORK"), args[0])
	j := &job{command: command, stdout: base + ".out", stderr: base + ".err", done: make(chan struct{})}
	stdout, err := os.Create(j.stdout)
	ts.Check(err)
	defer stdout.Close()
	stderr, err := os.Create(j.stderr)
	ts.Check(err)
	defer stderr.Close()
	command.Stdout, command.Stderr = stdout, stderr
	ts.Check(command.Start())
	go func() {
		j.err = command.Wait()
		close(j.done)
	}()
	worldOf(ts).jobs[args[0]] = j
	fmt.Fprintf(ts.Stdout(), "%d\n", command.Process.Pid)
}

// abandon ends a job that its script left running.
func (j *job) abandon() {
	select {
	case <-j.done:
	default:
		_ = syscall.Kill(-j.command.Process.Pid, syscall.SIGKILL)
		<-j.done
	}
}

// cmdSignal sends a signal, such as INT, to a job or to a process id.
//
//	signal SIGNAL NAME|PID
func cmdSignal(ts *testscript.TestScript, args []string) {
	if len(args) != 2 || unix.SignalNum("SIG"+args[0]) == 0 {
		ts.Fatalf("usage: signal SIGNAL NAME|PID")
	}
	pid, _ := strconv.Atoi(args[1])
	if j := worldOf(ts).jobs[args[1]]; j != nil {
		pid = j.command.Process.Pid
	}
	if pid <= 1 {
		ts.Fatalf("%q is neither a job nor a process id", args[1])
	}
	ts.Check(syscall.Kill(pid, unix.SignalNum("SIG"+args[0])))
}

// cmdFinish waits for a job, checks its code as exits does, and makes its
// output the script's stdout and stderr.
//
//	finish NAME CODE
func cmdFinish(ts *testscript.TestScript, args []string) {
	if len(args) != 2 || worldOf(ts).jobs[args[0]] == nil {
		ts.Fatalf("usage: finish NAME CODE, with the NAME of a job")
	}
	j := worldOf(ts).jobs[args[0]]
	select {
	case <-j.done:
	case <-time.After(patience):
		ts.Fatalf("still running after %v:\n%s%s", patience, ts.ReadFile(j.stdout), ts.ReadFile(j.stderr))
	}
	delete(worldOf(ts).jobs, args[0])
	fmt.Fprint(ts.Stdout(), ts.ReadFile(j.stdout))
	fmt.Fprint(ts.Stderr(), ts.ReadFile(j.stderr))
	expectExit(ts, args[1], j.err)
}
