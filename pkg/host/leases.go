package host

import (
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/toolset"
	"github.com/codepapr/codepapr/protocol"
)

const (
	defaultGrace = 30 * time.Second
	maxGrace     = time.Hour
)

// lease is a client across its connections. All but id is under the host's mu.
type lease struct {
	id           string
	capabilities protocol.Capabilities
	tools        []toolset.ClientTool
	grace        time.Duration
	// holder is nil between connections, and then expiry runs.
	holder *connection
	expiry *time.Timer
	// follows has the sessions whose requests it attends to; "" is all of them.
	follows map[string]bool
}

// takeLease gives c the lease that params name, or a new one. An earlier
// connection that still holds it is closed: its client has moved on.
func (c *connection) takeLease(params protocol.InitializeParams, tools []toolset.ClientTool) (resumed bool) {
	h := c.host
	h.mu.Lock()
	defer h.mu.Unlock()
	l, resumed := h.leases[params.LeaseID]
	switch {
	case !resumed:
		l = &lease{id: newID("lease"), follows: map[string]bool{}}
		h.leases[l.id] = l
	case l.holder != nil:
		l.holder.peer.Close()
	default:
		l.expiry.Stop()
	}
	l.holder, l.capabilities, l.tools, l.grace, c.lease = c, params.Capabilities, tools, defaultGrace, l
	if params.LeaseGrace != nil {
		l.grace = min(time.Duration(*params.LeaseGrace), maxGrace)
	}
	h.summon()
	return resumed
}

// letGo starts the grace of c's lease. The caller holds mu.
func (c *connection) letGo() {
	h, l := c.host, c.lease
	switch {
	case l == nil || l.holder != c:
		return
	case l.grace == 0:
		h.endLease(l)
		return
	}
	var expiry *time.Timer
	expiry = time.AfterFunc(l.grace, func() {
		h.update(func() {
			if l.holder == nil && l.expiry == expiry {
				h.endLease(l)
			}
		})
	})
	l.holder, l.expiry = nil, expiry
}

// endLease is called with mu held.
func (h *host) endLease(l *lease) {
	delete(h.leases, l.id)
	h.overlays.Drop(l.id)
	h.summon()
}

// attend has c's client asked about a session, or with "" about all. The caller holds mu.
func (c *connection) attend(sessionID string) {
	if can := c.lease.capabilities; can.Permission || can.Question || can.MCPConfirm {
		c.lease.follows[sessionID] = true
		c.host.summon()
	}
}

func (l *lease) attends(i protocol.Interaction) bool {
	can := l.capabilities
	capable := i.Kind == protocol.KindPermission && can.Permission ||
		i.Kind == protocol.KindQuestion && can.Question || i.Kind == protocol.KindMCPConfirm && can.MCPConfirm
	return capable && (l.follows[""] || l.follows[i.SessionID])
}
