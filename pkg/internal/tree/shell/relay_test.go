//go:build unix

package shell

import (
	"fmt"
	"strings"
	"testing"
)

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { panic("a bug") }

func TestPanicInOutputReachesTheCaller(t *testing.T) {
	s := open(t, false)
	// This is more than a pipe holds, so the script ends only if its output is still read.
	command := Command{Script: "head -c 1000000 /dev/zero", Watch: brokenWriter{}}
	expectPanic := func(call func()) {
		t.Helper()
		defer func() {
			if fault := fmt.Sprint(recover()); !strings.HasPrefix(fault, "a bug") || !strings.Contains(fault, "brokenWriter") {
				t.Errorf("got the panic %q", fault)
			}
		}()
		call()
	}
	expectPanic(func() { _, _ = s.Run(t.Context(), command) })

	job, err := s.Start(command)
	if err != nil {
		t.Fatal(err)
	}
	<-job.ended
	expectPanic(func() { job.Status() })
	if got := job.Status(); got != "failed: codepapr has a bug" {
		t.Errorf("the job's status is %q", got)
	}
	if got := run(t, s, "echo next").Output; got != "next\n" {
		t.Errorf("the next command printed %q", got)
	}
}
