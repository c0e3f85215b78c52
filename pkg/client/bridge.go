package client

import (
	"bufio"
	"context"
	"io"

	"github.com/codepapr/codepapr/pkg/internal/rpc"
	"github.com/codepapr/codepapr/protocol"
)

// Bridge joins in and out to the workspace's host, for a program that speaks
// the protocol itself, from initialize on. Its runs work as options say. When
// in ends, Bridge returns once the host has answered every request.
func Bridge(ctx context.Context, options Options, in io.Reader, out io.Writer) error {
	t, err := options.resolve()
	if err != nil {
		return err
	}
	var host io.ReadWriteCloser
	err = t.connect(ctx, func(ctx context.Context, stream io.ReadWriteCloser) error {
		host = stream
		return rpc.CallOnce(ctx, stream, protocol.MethodHostAttach, t.caller)
	})
	if err != nil {
		return err
	}
	defer host.Close()
	defer context.AfterFunc(ctx, func() { _ = host.Close() })()

	inputEnded := make(chan struct{})
	go func() {
		if _, err := io.Copy(host, in); err == nil {
			close(inputEnded)
			// The newline ends a last line that has none.
			_, _ = io.WriteString(host, "\n"+`{"jsonrpc":"2.0","method":"`+protocol.MethodHostDetach+`"}`+"\n")
		}
	}()
	// The first answer, to initialize, waits for a restore that the host has to finish.
	answers, stopWatching := bufio.NewReader(host), t.watchRestores()
	_, _ = answers.Peek(1) // Copy meets the same error
	stopWatching()
	_, err = io.Copy(out, answers)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-inputEnded:
		return err
	default:
		if err == nil {
			err = ErrDisconnected
		}
		return err
	}
}
