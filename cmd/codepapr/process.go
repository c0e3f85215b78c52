package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/codepapr/codepapr/cmd/codepapr/internal/display"
	"github.com/codepapr/codepapr/pkg/client"
	"github.com/codepapr/codepapr/protocol"
)

// process is all that a command may know of the outside.
type process struct {
	stdin, stdoutFile, stderrFile *os.File
	stdout, stderr                *guardedWriter
	env                           protocol.Env

	// stopping ends when the command should wind up: on a signal, or when stdout
	// fails. Its cause is a *protocol.Error.
	stopping context.Context
	stop     context.CancelCauseFunc
	// leaving ends, with the same cause, when there is no more time for that.
	leaving context.Context
	leave   context.CancelCauseFunc

	// overdue ends when output may no longer hold the command up: with stopping, or when
	// the run's time is up. Its cause is a *protocol.Error.
	overdue context.Context
	expire  context.CancelCauseFunc

	// The common flags.
	dir, format, get string
}

func newProcess(stdin, stdout, stderr *os.File, env []string) *process {
	p := &process{stdin: stdin, stdoutFile: stdout, stderrFile: stderr, env: env}
	p.stopping, p.stop = context.WithCancelCause(context.Background())
	p.leaving, p.leave = context.WithCancelCause(context.Background())
	p.overdue, p.expire = context.WithCancelCause(p.stopping)
	p.stdout = newGuardedWriter(p.overdue, stdout, p.stop)
	p.stderr = newGuardedWriter(p.overdue, stderr, func(error) {})
	return p
}

func (p *process) resultStream() display.Stream {
	return display.NewStream(p.stdout, p.stdoutFile, p.env)
}

func (p *process) progressStream() display.Stream {
	return display.NewStream(p.stderr, p.stderrFile, p.env)
}

// connect reaches the workspace's host on this process's behalf. From then on
// the command also stops when the reader of stdout goes away.
func (p *process) connect(options client.Options) (*client.Client, error) {
	p.watchStdout()
	ctx, giveUp := context.WithCancelCause(p.stopping)
	defer giveUp(nil)
	options = p.identify(options)
	announce := options.OnWait
	options.OnWait = func(why string) {
		announce(why)
		context.AfterFunc(p.overdue, func() { giveUp(context.Cause(p.overdue)) })
	}
	return client.Connect(ctx, options)
}

// limitTime makes the command overdue after timeout, unless that is zero.
func (p *process) limitTime(timeout protocol.Duration) {
	if limit := time.Duration(timeout); limit > 0 {
		late := protocol.Errorf(protocol.ExitBudget, "the run was not done within %v", limit).WithHint("allow more with --timeout")
		time.AfterFunc(limit, func() { p.expire(late) })
	}
}

// withState calls use with the host of a workspace in which something has run.
func (p *process) withState(use func(*client.Client) error) error {
	host, err := p.connect(client.Options{RequireState: true})
	if err != nil {
		return err
	}
	defer host.Close()
	return use(host)
}

func (p *process) identify(options client.Options) client.Options {
	options.Dir, options.Env = p.dir, p.env
	options.OnWait = func(why string) { _, _ = fmt.Fprintln(p.stderr, "codepapr: waiting for the host:", display.Clean(why)) }
	options.Executable, _ = os.Executable() // without it the client looks on PATH
	for _, file := range []*os.File{p.stdoutFile, p.stderrFile} {
		if !fileMode(file).IsRegular() {
			continue
		}
		if path, err := pathOf(file); err == nil {
			options.OutputFiles = append(options.OutputFiles, path)
		}
	}
	return options
}

func fileMode(file *os.File) os.FileMode {
	info, err := file.Stat()
	if err != nil {
		return os.ModeIrregular
	}
	return info.Mode()
}

// withHost is withState for a command that may be a workspace's first.
func (p *process) withHost(use func(*client.Client) error) error {
	host, err := p.connect(client.Options{})
	if err != nil {
		return err
	}
	defer host.Close()
	return use(host)
}
