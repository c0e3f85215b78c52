package host

import (
	"context"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/protocol"
)

const generationPage = 1_000

// compact is no run: it leaves a session's status and its last use as they are.
func (c *connection) compact(params protocol.CompactParams) (waiter, error) {
	s, found, err := c.session(params.SessionParams)
	if err != nil {
		return nil, err
	}
	loop, err := s.runtime.Prepare(*c.caller, params.Options, turn.Needs{Fast: !params.PruneOnly && !params.DryRun})
	if err != nil {
		return nil, err
	}
	h, id := c.host, found.SessionID
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.leaving {
		return nil, errLeaving()
	}
	live := h.live(id)
	defer h.evict()
	switch busy := len(h.runsOf(id)) > 0 || live.turns.busy(); {
	case busy && params.Routine:
		skipped := &turn.Ending{Status: protocol.StatusSkipped, Reason: protocol.ReasonBusy}
		return func() (any, error) { return protocol.CompactResult{SessionID: id, Closing: skipped.Closing()}, nil }, nil
	case busy && params.FailIfBusy:
		return nil, protocol.Errorf(protocol.ExitBusy, "the session %q is busy", id)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	chore := &chore{sessionID: id, ticket: live.turns.join(), cancel: cancel, done: make(chan struct{})}
	if params.CancelOnDisconnect {
		chore.owner = c
	}
	h.chores[chore] = struct{}{}
	return func() (any, error) {
		defer h.finish(chore)
		defer limitTime(loop.Settings.Timeout, cancel)()
		loop.Stream = s.bus.Stream(id, "", func(err error) { cancel(err) })
		defer loop.End()
		if err := chore.ticket.wait(ctx); err != nil {
			return protocol.CompactResult{SessionID: id, Closing: turn.EndingOf(err).Closing()}, nil
		}
		if err := loop.Begin(ctx, nil); err != nil && ctx.Err() != nil {
			return protocol.CompactResult{SessionID: id, Closing: endingOf(ctx, err).Closing()}, nil
		} else if err != nil {
			return nil, err
		}
		return loop.Compact(ctx, &live.conversation, params)
	}, nil
}

func (c *connection) showSurface(params protocol.SessionParams) (protocol.Surface, error) {
	s, found, err := c.session(params)
	if err != nil {
		return protocol.Surface{}, err
	}
	return s.runtime.Surface(found.SessionID)
}

func (c *connection) listSurfaces(params protocol.SurfaceListParams) (result protocol.SurfaceListResult, err error) {
	s, found, err := c.session(params.SessionParams)
	if err != nil {
		return result, err
	}
	if result.Generations, err = s.store.Generations(found.SessionID, params.From, generationPage+1); len(result.Generations) > generationPage {
		result.Generations, result.HasMore = result.Generations[:generationPage], true
	}
	if err == nil && len(result.Generations) == 0 && params.From == 0 {
		_, err = s.runtime.Surface(found.SessionID) // says that there is no history
	}
	return result, err
}

func (c *connection) surfaceRequest(params protocol.SurfaceParams) (result protocol.SurfaceRequest, err error) {
	s, found, err := c.session(params.SessionParams)
	if err == nil {
		result.Body, err = s.runtime.NextRequest(found.SessionID, *c.caller, params.Options)
	}
	return result, err
}
