package host

import (
	"context"

	"github.com/codepapr/codepapr/pkg/internal/loop/doctor"
	"github.com/codepapr/codepapr/protocol"
)

func (c *connection) doctor(options protocol.Options) (waiter, error) {
	if c.caller == nil {
		return nil, invalid("%s needs a caller", protocol.MethodHostDoctor)
	}
	s, err := c.host.currentState()
	caller := *c.caller
	return func() (any, error) {
		ctx, cancel := c.lifetime()
		defer cancel()
		return protocol.DoctorResult{Findings: doctor.Examine(ctx, s.runtime, caller, options)}, nil
	}, err
}

// lifetime returns a context that ends with the connection.
func (c *connection) lifetime() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		select {
		case <-c.peer.Done():
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
