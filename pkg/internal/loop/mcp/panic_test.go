package mcp

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"github.com/codepapr/codepapr/pkg/internal/loop/pool"
)

type buggyReader struct{}

func (buggyReader) Read([]byte) (int, error) { panic("a bug") }

type discardCloser struct{ io.Writer }

func (discardCloser) Close() error { return nil }

type buggyConnection struct{ connection }

func (c *buggyConnection) Run() error {
	c.serve(transport.NewIO(guardedReader{buggyReader{}, &c.connection}, discardCloser{io.Discard}, nil))
	return errors.New("it was served to the end")
}

func TestPanicOnTheLibrarysReaderEndsTheConnection(t *testing.T) {
	var connections pool.Pool[*buggyConnection]
	connections.LogTo(slog.New(slog.DiscardHandler))
	defer connections.Close()
	c, _, _ := connections.Get("key", func() *buggyConnection {
		c := new(buggyConnection)
		c.launch.Server.StartupTimeout, c.ready = time.Minute, make(chan struct{})
		return c
	})
	<-c.Life.Done()
	if cause := context.Cause(c.Life); !strings.Contains(cause.Error(), "a bug in codepapr") {
		t.Errorf("ended with %v", cause)
	}
}
