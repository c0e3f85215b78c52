package host

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/rpc"
	"github.com/codepapr/codepapr/pkg/internal/state/store"
	"github.com/codepapr/codepapr/protocol"
)

// run is a turn, goal or verification that a client started and that has not ended.
type run struct {
	host    *host
	state   *state
	session *session
	row     store.Run
	loop    *turn.Run
	work    work
	ticket  *ticket
	// owner is the connection whose end cancels the run, or nil.
	owner *connection
	// starter serves the run's client tools.
	starter *lease
	// clientCalls has the IDs under which those were called.
	clientCalls sync.Map
	cancel      context.CancelCauseFunc

	// iteration and phase are under the host's mu.
	iteration int
	phase     string

	// done is closed once the run's processes have ended, and closing or lost is set.
	done    chan struct{}
	closing protocol.Event
	lost    error
}

// work is what differs between the kinds of run.
type work interface {
	// admitted is called once the run has its session and its row.
	admitted() error
	// do returns an ending or an error.
	do(ctx context.Context) (*turn.Ending, error)
	// conclude has the last word on the ending, also when do was never called.
	conclude(*turn.Ending) *turn.Ending
	// record returns the closing record.
	record(protocol.Closing) protocol.Payload
}

// execute sees the run through. client hears if no closing record can be stored.
func (r *run) execute(ctx context.Context, client *rpc.Peer) {
	defer r.cancel(nil)
	defer limitTime(r.loop.Settings.Timeout, r.cancel)()
	var closing protocol.Closing
	var record protocol.Payload
	bug := r.host.contain(r.row.ID, func() error {
		closing = r.loop.Closing(r.attempt(ctx), turn.Mark{})
		record = r.work.record(closing)
		return nil
	})
	if bug != nil {
		closing = turn.EndingOf(bug).Closing()
		record = bareRecord(&r.row, closing)
	}

	// Under mu, so that whoever has seen the closing record finds the session free.
	r.host.update(func() {
		h := r.host
		if r.closing, r.lost = r.state.bus.Finish(&r.row, closing.Status, record); r.lost != nil {
			r.state.unsettled.Store(true)
			r.lost = protocol.Errorf(protocol.ExitHost, "the run's outcome could not be stored: %v", r.lost)
		}
		r.ticket.leave()
		h.runs = slices.DeleteFunc(h.runs, func(other *run) bool { return other == r })
		h.lastUse, r.session.lastUse = time.Now(), time.Now()
		h.evict()
	})
	close(r.done)
	if r.lost != nil {
		r.state.log.Error("closing a run", "run", r.row.ID, "error", r.lost)
		_ = client.Notify(protocol.MethodStreamFailed, r.lost) // it may be gone
	}
}

func (r *run) attempt(ctx context.Context) (ending *turn.Ending) {
	r.loop.Stream = r.state.bus.Stream(r.row.SessionID, r.row.ID, func(err error) {
		r.cancel(turn.Interrupted("an event could not be stored: %v", err))
	})
	defer r.state.snapshots.Hold()()
	defer r.loop.End()
	err := r.ticket.wait(ctx)
	if err == nil {
		err = r.loop.Begin(ctx, r)
	}
	if err == nil {
		// A goal still gets its reports and its rollback.
		err = r.host.contain(r.row.ID, func() (err error) { ending, err = r.work.do(ctx); return err })
	}
	if err != nil {
		ending = endingOf(ctx, err)
	}
	return r.work.conclude(ending)
}

// limitTime cancels after limit, unless that is zero or stop comes first.
func limitTime(limit time.Duration, cancel context.CancelCauseFunc) (stop func() bool) {
	late := turn.Exhausted(protocol.ReasonTimeout, "allow more with --timeout", "the run was not done within %v", limit)
	return time.AfterFunc(cmp.Or(limit, forever), func() { cancel(late) }).Stop
}

// endingOf puts a failure down to the context's cause, once there is one.
func endingOf(ctx context.Context, err error) *turn.Ending {
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return turn.EndingOf(err)
}

// stopRuns returns once the runs and their processes have ended.
func stopRuns(runs []*run, why *turn.Ending) {
	// The latest first, so that none starts in the place of an earlier one.
	for _, r := range slices.Backward(runs) {
		r.cancel(why)
	}
	for _, r := range runs {
		<-r.done
	}
}

// closingOf waits for r's closing record, or until the client is gone.
func (c *connection) closingOf(r *run) waiter {
	return func() (any, error) {
		select {
		case <-r.done:
			return r.closing, r.lost
		case <-c.peer.Done():
			return nil, rpc.ErrClosed
		}
	}
}

func (c *connection) cancel(params protocol.CancelParams) (waiter, error) {
	_, found, err := c.session(params.SessionParams)
	if err != nil {
		return nil, err
	}
	why := &turn.Ending{
		Status: protocol.StatusCancelled, Reason: protocol.ReasonCancelled, ExitCode: protocol.ExitCancelled,
		Message: "the run was cancelled",
	}
	if slices.Contains([]int{protocol.ExitHangup, protocol.ExitPipe, protocol.ExitTerminated}, params.ExitCode) {
		why.ExitCode = params.ExitCode
	}
	c.host.mu.Lock()
	runs := slices.DeleteFunc(c.host.runsOf(found.SessionID), func(r *run) bool { return params.RunID != "" && params.RunID != r.row.ID })
	awaitChores := c.host.stopChores(why, func(chore *chore) bool { return params.RunID == "" && chore.sessionID == found.SessionID })
	c.host.mu.Unlock()
	result := protocol.CancelResult{SessionID: found.SessionID, Cancelled: []string{}}
	for _, r := range runs {
		result.Cancelled = append(result.Cancelled, r.row.ID)
	}
	return func() (any, error) {
		stopRuns(runs, why)
		awaitChores()
		return result, nil
	}, nil
}
