package host

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/rpc"
	"github.com/codepapr/codepapr/protocol"
)

// maxWaiting bounds a connection's requests that wait for a run.
const maxWaiting = 256

// connection is one client.
type connection struct {
	host *host
	peer *rpc.Peer
	// ctx ends with the connection. Its cause is the ending of the runs that end with it.
	ctx  context.Context
	feed feed
	// calling is held while a call to the client is sent.
	calling chan struct{}
	// waiting holds a token for each request that is answered later.
	waiting chan struct{}
	drained sync.Once
	// restOfDiff is the file's patch in which the last piece of a session's diff ended.
	restOfDiff atomic.Pointer[filePatch]

	// The rest is set by host/attach and initialize. The inbox handles no other request beside those.
	caller      *protocol.Caller
	initialized bool
	stateless   bool
	// lease is nil on a stateless connection.
	lease *lease
}

func (h *host) accept(stream io.ReadWriteCloser) {
	ctx, cancel := context.WithCancelCause(context.Background())
	c := &connection{host: h, ctx: ctx, calling: make(chan struct{}, 1), waiting: make(chan struct{}, maxWaiting)}
	requests := &inbox{Frames: rpc.Lines(stream, protocol.MaxMessageBytes), handle: c.handle}
	c.peer = rpc.NewPeer(requests)
	c.feed.peer = c.peer
	h.update(func() { h.clients[c] = false })
	go func() {
		_ = c.peer.Serve(requests.add) // however it ended, the client is gone
		cancel(&turn.Ending{
			Status: protocol.StatusCancelled, Reason: protocol.ReasonDisconnected, ExitCode: protocol.ExitCancelled,
			Message: "the run was cancelled because its caller went away",
		})
		h.leases.release(c)
		h.update(func() {
			if h.clients[c] {
				h.lastClient = time.Now()
			}
			delete(h.clients, c)
		})
		c.feed.close()
		c.restOfDiff.Swap(nil).close()
	}()
}

// drain returns once every request so far is answered and every event sent.
func (c *connection) drain() {
	c.drained.Do(func() {
		for range maxWaiting {
			c.waiting <- struct{}{}
		}
		c.feed.flush()
	})
}

// detach closes the connection of a client that will say no more, once it is drained.
func (c *connection) detach() {
	// A run that it waits for may be waiting for an answer from it.
	stop := c.host.leases.muteAfterGrace(c)
	go func() {
		defer stop()
		c.drain()
		c.peer.Close()
	}()
}
