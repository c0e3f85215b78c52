//go:build unix

package pool

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/codepapr/codepapr/sandbox"
)

// program is a real process, with a bug in one of the places where its owner runs code.
type program struct {
	Member
	bugIn string
}

func (p *program) trip(place string) {
	if p.bugIn == place {
		panic("a bug in " + place)
	}
}

func (p *program) Run() error {
	pipes, err := OpenPipes()
	if err != nil {
		return err
	}
	defer pipes.Close()
	p.trip("Run")
	p.Go(func() {
		_, _ = pipes.Stdout.Read(make([]byte, 1))
		p.trip("the reader")
	})
	command := sandbox.Command{Path: "/bin/sh", Args: []string{"-c", "echo out; echo err >&2; read -r line"}, Dir: "/"}
	_, err = pipes.Run(p.Life, sandbox.Policy{Level: sandbox.Off}, command, func(log io.Reader) string {
		_, _ = log.Read(make([]byte, 1))
		p.trip("the log's reader")
		return ""
	})
	return err
}

func TestPanicEndsOnlyItsMember(t *testing.T) {
	for _, place := range []string{"Run", "the reader", "the log's reader"} {
		var log bytes.Buffer
		var p Pool[*program]
		p.LogTo(slog.New(slog.NewTextHandler(&log, nil)))
		healthy := func() *program { return new(program) }
		other, _, _ := p.Get("other", healthy)
		broken, _, _ := p.Get("key", func() *program { return &program{bugIn: place} })
		<-broken.gone
		if cause := context.Cause(broken.Life); !errors.Is(cause, errBug) {
			t.Errorf("%s: ended with %v", place, cause)
		}
		if text := log.String(); !strings.Contains(text, "a bug in "+place) || !strings.Contains(text, "(*program).trip") {
			t.Errorf("%s: the log lacks the value or the stack: %s", place, text)
		}
		if next, created, _ := p.Get("key", healthy); !created || next.Ended() || other.Ended() {
			t.Errorf("%s: a new member: %v; ended: %v; the other ended: %v", place, created, next.Ended(), other.Ended())
		}
		p.Close()
	}
}
