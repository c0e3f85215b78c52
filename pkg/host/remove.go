package host

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/codepapr/codepapr/protocol"
)

// Why a session is kept.
const (
	sparedBusy = "busy"
	sparedGoal = "unfinished-goal"
)

// removal is one call of session rm or session gc.
type removal struct {
	host  *host
	state *state
	// before is zero for rm, which spares no unfinished goal either.
	before time.Time
	result protocol.RemoveResult
}

func (c *connection) newRemoval(s *state) *removal {
	return &removal{host: c.host, state: s, result: protocol.RemoveResult{Removed: []string{}, Spared: []protocol.SparedSession{}}}
}

func (c *connection) removeSession(params protocol.SessionParams) (waiter, error) {
	s, found, err := c.session(params)
	if err != nil {
		return nil, err
	}
	return func() (any, error) {
		r := c.newRemoval(s)
		err := r.run([]string{found.SessionID})
		if len(r.result.Spared) > 0 {
			err = protocol.Errorf(protocol.ExitBusy, "the session %q is busy", found.SessionID).
				WithHint(`"codepapr session wait" waits for its run, and "codepapr session cancel" ends it`)
		}
		return r.result, err
	}, nil
}

func (c *connection) collectSessions(params protocol.SessionGCParams) (waiter, error) {
	if params.OlderThan == nil {
		return nil, invalid("olderThan is missing")
	}
	s, err := c.host.currentState()
	if err != nil {
		return nil, err
	}
	return func() (any, error) {
		r := c.newRemoval(s)
		r.before, r.result.DryRun = time.Now().Add(-time.Duration(*params.OlderThan)), params.DryRun
		old, err := s.store.SessionsBefore(r.before)
		if err == nil {
			err = r.run(old)
		}
		return r.result, err
	}, nil
}

func (r *removal) run(ids []string) error {
	if r.result.DryRun {
		return r.removeAll(ids)
	}
	r.host.mu.Lock()
	running := len(r.host.runs) > 0
	spills := r.state.runtime.Spills.Names()
	r.host.mu.Unlock()
	if running {
		// A file that nothing names yet may be one that a run is writing.
		unnamed, err := r.state.runtime.Spills.Unmentioned(spills)
		if err != nil {
			return err
		}
		spills = slices.DeleteFunc(spills, func(name string) bool { return slices.Contains(unnamed, name) })
	}
	size := r.state.store.Size()
	err := r.removeAll(ids)
	freed, failure := r.state.free(spills)
	r.result.FreedBytes = freed + max(size-r.state.store.Size(), 0)
	return errors.Join(err, failure)
}

func (r *removal) removeAll(ids []string) error {
	for _, id := range ids {
		if err := r.remove(id); err != nil {
			return err
		}
	}
	return nil
}

// remove holds the host's mu, so that no run starts in the session meanwhile.
func (r *removal) remove(id string) error {
	h, s, aging := r.host, r.state, !r.before.IsZero()
	h.mu.Lock()
	defer h.mu.Unlock()
	found, err := s.store.Session(id)
	if found == nil || aging && !found.Updated.Before(r.before) {
		return err // it was removed, or used, since it was listed
	}
	goal, err := s.store.LatestGoal(id)
	switch live := h.sessions[id]; {
	case err != nil:
		return err
	case len(h.runsOf(id)) > 0 || live != nil && live.turns.busy():
		r.result.Spared = append(r.result.Spared, protocol.SparedSession{SessionID: id, Reason: sparedBusy})
		return nil
	case aging && goal != nil && goal.Status != protocol.StatusMet && goal.Status != protocol.StatusNotMet:
		r.result.Spared = append(r.result.Spared, protocol.SparedSession{SessionID: id, Reason: sparedGoal})
		return nil
	case !r.result.DryRun:
		if err := h.removeTerminalFiles(id); err != nil {
			return err
		}
		if err := s.bus.RemoveSession(id); err != nil {
			return err
		}
		delete(h.sessions, id)
	}
	r.result.Removed = append(r.result.Removed, id)
	return nil
}

func (h *host) removeTerminalFiles(sessionID string) error {
	root, err := os.OpenRoot(h.workspace.StateDir())
	if err != nil {
		return err
	}
	defer root.Close()
	return root.RemoveAll(protocol.TerminalSessionFolder(sessionID))
}
