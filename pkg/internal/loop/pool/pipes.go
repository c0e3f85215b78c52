package pool

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/panics"
	"github.com/codepapr/codepapr/sandbox"
)

// logGrace bounds the wait for the end of an exited program's log. A process
// that escaped its supervisor may hold the pipe open for ever.
const logGrace = time.Second

// Pipes are the standard streams of a program that Run is to start. They stay
// open after the program exits, so that its owner can end with the exit code as
// the reason before a reader ends it with a mere EOF.
type Pipes struct {
	// Stdin and Stdout are the host's ends.
	Stdin, Stdout, stderr *os.File
	child                 struct{ stdin, stdout, stderr *os.File }
}

// OpenPipes returns Pipes that must be closed.
func OpenPipes() (p *Pipes, err error) {
	p = new(Pipes)
	for _, ends := range [][2]**os.File{{&p.child.stdin, &p.Stdin}, {&p.Stdout, &p.child.stdout}, {&p.stderr, &p.child.stderr}} {
		if *ends[0], *ends[1], err = os.Pipe(); err != nil {
			p.Close()
			return nil, err
		}
	}
	return p, nil
}

// Close closes every end.
func (p *Pipes) Close() {
	for _, end := range []*os.File{p.Stdin, p.Stdout, p.stderr, p.child.stdin, p.child.stdout, p.child.stderr} {
		_ = end.Close() // some are closed already, or were never opened
	}
}

// EndStdout lets the reader of Stdout reach EOF, once Run has returned.
func (p *Pipes) EndStdout() { _ = p.child.stdout.Close() }

// Run runs command until it exits or ctx ends, and returns once all its processes
// are gone. summarize must read stderr up to its first error. exit is a phrase
// such as "exited with code 1: SUMMARY". An error means that nothing was started.
// A panic of summarize ends the program, and is raised again in the caller.
func (p *Pipes) Run(ctx context.Context, policy sandbox.Policy, command sandbox.Command, summarize func(io.Reader) string) (exit string, _ error) {
	summary := make(chan string, 1)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var fault panics.Relay
	defer fault.Raise()
	go func() {
		defer close(summary)
		if fault.Catch(func() { summary <- summarize(p.stderr) }) {
			cancel()
		}
	}()
	command.Stdin, command.Stdout, command.Stderr = p.child.stdin, p.child.stdout, p.child.stderr
	supervisor := sandbox.Supervisor{Policy: policy}
	code, err := supervisor.Run(ctx, command)
	supervisor.Close()
	if err != nil {
		return "", err
	}
	_ = p.child.stderr.Close()
	defer time.AfterFunc(logGrace, func() { _ = p.stderr.Close() }).Stop()
	return strings.TrimSuffix(fmt.Sprintf("exited with code %d: %s", code, <-summary), ": "), nil
}
