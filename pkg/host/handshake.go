package host

import (
	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/loop/doctor"
	"github.com/codepapr/codepapr/pkg/internal/loop/toolset"
	"github.com/codepapr/codepapr/pkg/internal/rpc"
	"github.com/codepapr/codepapr/protocol"
	"github.com/codepapr/codepapr/sandbox"
)

// initialize is called with the feed held, so that its reply comes before any call.
func (c *connection) initialize(params protocol.InitializeParams) (protocol.InitializeResult, error) {
	result := protocol.InitializeResult{Protocol: protocol.Version}
	switch {
	case params.Protocol != protocol.Version:
		return result, rpc.Malformed(protocol.CodeWrongProtocol, "this host speaks %s, not %q", protocol.Version, params.Protocol)
	case c.initialized:
		return result, rpc.Malformed(protocol.CodeInvalidRequest, "this connection is initialized already")
	case params.Stateless:
		c.initialized, c.stateless = true, true
		return result, nil
	}
	tools, err := toolset.NewClientTools(params.Capabilities.AppTools)
	if err != nil {
		return result, invalid("%v", err)
	}
	if params.Caller == nil && c.caller == nil {
		params.Caller = &protocol.Caller{Dir: c.host.folder.Workspace.Root, Umask: 0o022}
	}
	if params.Caller != nil {
		if _, err := c.attach(*params.Caller); err != nil {
			return result, err
		}
	}
	s, err := c.host.folder.State()
	if err != nil {
		return result, err
	}
	c.lease, result.Resumed = c.host.leases.take(c, params, tools)
	c.initialized, result.LeaseID, result.StoreID = true, c.lease.id, s.Store.ID()
	_, result.Sequence = s.Bus.Range()
	return result, nil
}

func (c *connection) attach(caller protocol.Caller) (_ protocol.Empty, err error) {
	h := c.host
	if !locate.Holds(h.folder.Workspace.Root, caller.Dir) {
		return protocol.Empty{}, invalid("the caller's folder %q is not in the workspace %s", caller.Dir, h.folder.Workspace.Root)
	}
	idle, err := idleOf(caller.Env, defaultIdle)
	if err != nil {
		return protocol.Empty{}, err
	}
	if caller.Limits == nil {
		caller.Limits = h.limits
	}
	h.update(func() {
		if err = h.admit(caller); err != nil {
			return
		}
		c.caller, h.clients[c] = &caller, true
		if !h.idleFixed {
			h.idle = idle
		}
	})
	return protocol.Empty{}, err
}

// admit decides whether a caller can be served. An idle host makes way for one
// that fits better. The caller holds mu.
func (h *host) admit(caller protocol.Caller) error {
	if h.leaving {
		return errLeaving()
	}
	// A service's limits were chosen for it, so only a spawned host makes way for higher ones.
	theirs, limitsFit := caller.Identity, len(sandbox.AllowLimits(caller.Limits)) == 0 || !h.spawned
	if theirs == nil || *theirs == h.identity && limitsFit {
		return nil
	}
	if !h.awaitsSpawner && h.folder.Load().Runs == 0 && h.callers() == 0 {
		h.startLeaving()
		return errLeaving()
	}
	var differs string
	switch {
	case theirs.StateDir != h.identity.StateDir:
		differs = "keeps its state in " + h.identity.StateDir
	case theirs.Groups != h.identity.Groups:
		differs = "runs with other groups"
	case theirs.Namespaces != h.identity.Namespaces:
		differs = "runs in another container or namespace"
	default:
		return nil // another build of the same protocol, or higher limits, of which each run warns
	}
	return protocol.Errorf(protocol.ExitHost, "this workspace's host is busy, and %s", differs).
		WithHint(`wait for it, or end it with "codepapr host stop"`)
}

func (c *connection) doctor(options protocol.Options) (func() (protocol.DoctorResult, error), error) {
	if c.caller == nil {
		return nil, invalid("%s needs a caller", protocol.MethodHostDoctor)
	}
	s, err := c.host.folder.State()
	caller := *c.caller
	return func() (protocol.DoctorResult, error) {
		return protocol.DoctorResult{Findings: doctor.Examine(c.ctx, s.Runtime, caller, options)}, nil
	}, err
}
