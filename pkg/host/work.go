package host

import (
	"context"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/state/store"
	"github.com/codepapr/codepapr/pkg/internal/work/goal"
	"github.com/codepapr/codepapr/pkg/internal/work/report"
	"github.com/codepapr/codepapr/protocol"
)

// chat is a turn on its own. Its run holds the turn lock.
type chat struct {
	run    *run
	input  turn.Input
	answer string
}

func (c *chat) admitted() error { return nil }

func (c *chat) conclude(ending *turn.Ending) *turn.Ending { return ending }

func (c *chat) do(ctx context.Context) (_ *turn.Ending, err error) {
	c.answer, err = c.run.loop.Turn(ctx, &c.run.session.conversation, c.input)
	return turn.EndingOf(nil), err
}

func (c *chat) record(closing protocol.Closing) protocol.Payload {
	finished := protocol.TurnFinished{TurnID: c.input.TurnID, Closing: closing, Text: c.answer}
	if c.input.Schema != nil && closing.Status == protocol.StatusCompleted {
		finished.JSON, _ = c.input.Schema.Check(c.answer) // the turn completed because it fits
		finished.Text = string(finished.JSON)
	}
	return finished
}

// job is a goal or a verification, and its goal.Scheduler.
type job struct {
	run *run
	*goal.Job
}

// newJob takes progress for a goal, and nil for a verification.
func newJob(r *run, spec *goal.Spec, progress *goal.Progress, reports protocol.Reports) (*job, error) {
	files, err := report.Open(reports, r.loop.Caller)
	j := &job{run: r}
	j.Job = &goal.Job{ID: r.row.ID, Spec: spec, Progress: progress, Run: r.loop, Reports: files, Scheduler: j}
	return j, err
}

func (j *job) admitted() error {
	if j.SessionID = j.run.row.SessionID; j.Progress == nil {
		return nil
	}
	return j.Save()
}

func (j *job) conclude(ending *turn.Ending) *turn.Ending {
	return j.Conclude(j.run.row.Kind, ending, time.Since(j.run.row.Started))
}

func (j *job) do(ctx context.Context) (*turn.Ending, error) {
	if j.run.row.Kind == protocol.KindVerify {
		return j.Verify(ctx)
	}
	return j.Pursue(ctx)
}

func (j *job) record(closing protocol.Closing) protocol.Payload {
	if j.run.row.Kind == protocol.KindVerify {
		return protocol.VerifyFinished(j.Finished(closing))
	}
	return j.Finished(closing)
}

// HoldSession is called for each worker turn, so that others can speak in the
// session between two of them.
func (j *job) HoldSession(ctx context.Context) (release func(), err error) {
	ticket := j.run.session.turns.join()
	if err := ticket.wait(ctx); err != nil {
		ticket.leave()
		return nil, err
	}
	return ticket.leave, nil
}

func (j *job) TakeTurn(ctx context.Context, text string) error {
	r := j.run
	row := store.Run{ID: newID(protocol.KindTurn), RootID: r.row.ID, SessionID: r.row.SessionID, Kind: protocol.KindTurn}
	if err := r.state.store.StartRun(&row, ""); err != nil {
		return err
	}
	mark := r.loop.Mark()
	var answer string
	failure := r.host.contain(row.ID, func() (err error) {
		answer, err = r.loop.Turn(ctx, &r.session.conversation, turn.Input{TurnID: row.ID, Text: text})
		return err
	})
	closing := r.loop.Closing(endingOf(ctx, failure), mark)
	if _, err := r.state.bus.Finish(&row, closing.Status, protocol.TurnFinished{TurnID: row.ID, Closing: closing, Text: answer}); err != nil {
		r.state.unsettled.Store(true)
		return err
	}
	return failure
}

func (j *job) Entered(iteration int, phase string) {
	j.run.host.mu.Lock()
	defer j.run.host.mu.Unlock()
	j.run.iteration, j.run.phase = iteration, phase
}

// bareRecord is the closing record of a run of which only its row is left.
func bareRecord(row *store.Run, closing protocol.Closing) protocol.Payload {
	if row.Kind == protocol.KindTurn {
		return protocol.TurnFinished{TurnID: row.ID, Closing: closing}
	}
	return (&job{run: &run{row: *row}, Job: &goal.Job{ID: row.ID}}).record(closing)
}
