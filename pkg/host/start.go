package host

import (
	"cmp"
	"context"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/state/store"
	"github.com/codepapr/codepapr/pkg/internal/work/goal"
	"github.com/codepapr/codepapr/protocol"
)

// The caller of each method here holds the connection's feed.

func (c *connection) startTurn(params protocol.TurnParams) (*run, error) {
	if strings.TrimSpace(params.Text+params.Piped) == "" {
		return nil, invalid("the prompt is empty")
	}
	return c.launchTurn(params, turn.Needs{Worker: true})
}

func (c *connection) launchTurn(params protocol.TurnParams, needs turn.Needs) (*run, error) {
	if c.strayed() {
		needs.ForceAsk = "nothing is changed in " + c.caller.Dir + " unless it is named with -C, so the mode is ask"
	}
	r, err := c.prepare(protocol.KindTurn, params.RunParams, turn.PromptBytes(params), needs)
	if err != nil {
		return nil, err
	}
	r.loop.Overlays = &c.host.overlays
	title := cmp.Or(params.Text, params.Piped)
	if params.Typed {
		if params.Text, err = r.loop.Expand(params.Text); err != nil {
			return nil, err
		}
	}
	input, err := turn.NewInput(r.row.ID, params)
	if err != nil {
		return nil, err
	}
	r.work = &chat{run: r, input: input}
	return r, c.launch(r, params.RunParams, title)
}

func (c *connection) startGoal(params protocol.GoalParams) (*run, error) {
	progress := goal.Start(params, c.caller.Dir)
	if params.Resume {
		c.host.resuming.Lock()
		defer c.host.resuming.Unlock()
		s, found, err := c.session(params.SessionParams)
		if err == nil {
			params.SessionParams, params.NewSession = protocol.SessionParams{SessionID: found.SessionID}, false
			progress, err = goal.Resume(s.store, found.SessionID, params)
		}
		if err != nil {
			return nil, err
		}
	}
	spec, err := goal.NewGoal(progress.Params)
	if err != nil {
		return nil, err
	}
	if c.strayed() {
		return nil, protocol.Errorf(protocol.ExitUsage, "a goal does not work in %s unless that is asked for", c.caller.Dir).
			WithHint("change to the project's folder, or name the folder with -C")
	}
	needs := turn.Needs{Worker: true, Verifier: spec.Verifier, Dir: progress.Dir, DefaultTimeout: goal.DefaultTimeout}
	r, err := c.prepare(protocol.KindGoal, params.RunParams, len(params.Objective), needs)
	if err != nil {
		return nil, err
	}
	j, err := newJob(r, spec, progress, params.Reports)
	if err != nil {
		return nil, err
	}
	return r, c.launchJob(r, j, params.RunParams)
}

func (c *connection) startVerify(params protocol.VerifyParams) (*run, error) {
	spec, err := goal.NewClaim(params)
	if err != nil {
		return nil, err
	}
	r, err := c.prepare(protocol.KindVerify, params.RunParams, len(params.Claim), turn.Needs{Verifier: spec.Verifier})
	if err != nil {
		return nil, err
	}
	j, err := newJob(r, spec, nil, params.Reports)
	if err != nil {
		return nil, err
	}
	return r, c.launchJob(r, j, params.RunParams)
}

func (c *connection) launchJob(r *run, j *job, params protocol.RunParams) error {
	r.work = j
	err := c.launch(r, params, j.Spec.Title())
	if err != nil {
		j.Reports.Close()
	}
	return err
}

// strayed reports whether the caller is in a folder that nobody means to have
// rewritten, as cron is when a "cd" was forgotten.
func (c *connection) strayed() bool {
	return !c.caller.ChoseDir && locate.IsHomeOrTop(c.caller.Dir, c.caller.Env)
}

func (c *connection) prepare(kind string, params protocol.RunParams, promptBytes int, needs turn.Needs) (*run, error) {
	if promptBytes+len(params.System) > protocol.MaxPromptBytes {
		return nil, protocol.Errorf(protocol.ExitUsage, "the prompt is over the limit of %d MiB", protocol.MaxPromptBytes>>20).
			WithHint("put the material in a file, and name that in the prompt")
	}
	s, err := c.host.currentState()
	if err != nil {
		return nil, err
	}
	c.host.mu.Lock()
	needs.ClientTools = c.lease.tools
	c.host.mu.Unlock()
	loop, err := s.runtime.Prepare(*c.caller, params.Options, needs)
	if err != nil {
		return nil, err
	}
	id := newID(kind)
	return &run{host: c.host, state: s, loop: loop, starter: c.lease, row: store.Run{ID: id, RootID: id, Kind: kind}, done: make(chan struct{})}, nil
}

// launch stores r, gives it its place in its queue and sets it going.
func (c *connection) launch(r *run, params protocol.RunParams, title string) (err error) {
	h := c.host
	watcher := c.feed.watch(r.state.bus)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.leaving || h.state != r.state {
		return errLeaving()
	}
	if r.row.SessionID, err = r.state.nameFor(params); err != nil {
		return err
	}
	switch {
	case !params.FailIfBusy:
	case len(h.runsOf(r.row.SessionID)) > 0:
		return protocol.Errorf(protocol.ExitBusy, "the session %q is busy", r.row.SessionID)
	case r.row.Kind == protocol.KindGoal && h.goals.busy():
		return protocol.Errorf(protocol.ExitBusy, "the workspace is busy with another goal")
	}
	if err := r.state.store.StartRun(&r.row, titleOf(title)); err != nil {
		return err
	}
	r.session = h.live(r.row.SessionID)
	switch r.row.Kind {
	case protocol.KindTurn:
		r.ticket = r.session.turns.join()
	case protocol.KindGoal:
		r.ticket = h.goals.join()
	default:
		r.ticket = new(queue).join() // a verification waits for nothing
	}
	if params.CancelOnDisconnect {
		r.owner = c
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	r.cancel = cancel
	if err := r.work.admitted(); err != nil {
		cancel(turn.Interrupted("the run could not be stored: %v", err))
	}
	h.runs = append(h.runs, r)
	h.evict()
	watcher.Follow(r.row.SessionID)
	c.attend(r.row.SessionID)
	go r.execute(ctx, c.peer)
	return nil
}
