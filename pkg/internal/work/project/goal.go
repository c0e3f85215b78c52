package project

import (
	"context"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/state/store"
	"github.com/codepapr/codepapr/pkg/internal/work/goal"
	"github.com/codepapr/codepapr/pkg/internal/work/report"
	"github.com/codepapr/codepapr/pkg/internal/work/schedule"
	"github.com/codepapr/codepapr/protocol"
)

// PrepareGoal prepares a new goal, or the session's unfinished one.
func (s *State) PrepareGoal(client Client, params protocol.GoalParams) (_ *Run, err error) {
	t := &goalTask{job: goal.Job{Progress: goal.Start(params, client.Caller.Dir)}}
	if params.Resume {
		if err := t.resume(s, &params); err != nil {
			return nil, err
		}
	}
	if t.job.Spec, err = goal.NewGoal(t.job.Progress.Params); err != nil {
		return nil, err
	}
	if client.inUnintendedFolder() {
		return nil, protocol.Errorf(protocol.ExitUsage, "a goal does not work in %s unless that is asked for", client.Caller.Dir).
			WithHint("change to the project's folder, or name the folder with -C")
	}
	needs := turn.Needs{Worker: true, Verifier: t.job.Spec.Verifier, Dir: t.job.Progress.Dir, DefaultTimeout: goal.DefaultTimeout}
	r, err := s.prepare(client, protocol.KindGoal, params.RunParams, len(params.Objective), needs)
	if err != nil {
		return nil, err
	}
	r.queue = schedule.Goals
	return r, t.bind(r, params.Reports)
}

// PrepareVerify prepares a verification.
func (s *State) PrepareVerify(client Client, params protocol.VerifyParams) (_ *Run, err error) {
	t := new(goalTask)
	if t.job.Spec, err = goal.NewClaim(params); err != nil {
		return nil, err
	}
	r, err := s.prepare(client, protocol.KindVerify, params.RunParams, len(params.Claim), turn.Needs{Verifier: t.job.Spec.Verifier})
	if err != nil {
		return nil, err
	}
	return r, t.bind(r, params.Reports)
}

// goalTask is a goal or a verification, and its goal.Scheduler.
type goalTask struct {
	run *Run
	job goal.Job
	// resumes is the run that this one goes on from, or nil.
	resumes *store.Run
}

// resume loads the unfinished goal of the session that params name, and pins params to that session.
func (t *goalTask) resume(s *State, params *protocol.GoalParams) error {
	session, err := s.lockExisting(params.SessionParams)
	if err != nil {
		return err
	}
	defer session.Unlock()
	params.SessionParams, params.NewSession = protocol.SessionParams{SessionID: session.ID}, false
	if t.job.Progress, err = goal.Resume(s.Store, session.ID, *params); err == nil {
		t.resumes, err = s.Store.LatestOfKind(session.ID, protocol.KindGoal)
	}
	return err
}

// bind makes t the task of r.
func (t *goalTask) bind(r *Run, reports protocol.Reports) (err error) {
	t.run, r.task, r.title = r, t, t.job.Spec.Title()
	t.job.ID, t.job.Run, t.job.Scheduler = r.row.ID, r.loop, t
	t.job.Reports, err = report.Open(reports, r.loop.Caller)
	return err
}

// admit lets only one of two callers who resume a goal at once go on.
func (t *goalTask) admit(sessionID string) error {
	if t.job.SessionID = sessionID; t.resumes == nil {
		return nil
	}
	latest, err := t.run.state.Store.LatestOfKind(sessionID, protocol.KindGoal)
	if err == nil && (latest == nil || latest.ID != t.resumes.ID) {
		return protocol.Errorf(protocol.ExitBusy, "another call has resumed, replaced or removed the goal of the session %q", sessionID)
	}
	return err
}

func (t *goalTask) save() error {
	if t.job.Progress == nil {
		return nil
	}
	return t.job.Save()
}

func (t *goalTask) discard() { t.job.Reports.Close() }

func (t *goalTask) do(ctx context.Context) (*turn.Ending, error) {
	if t.run.row.Kind == protocol.KindVerify {
		return t.job.Verify(ctx)
	}
	return t.job.Pursue(ctx)
}

func (t *goalTask) conclude(ending *turn.Ending) *turn.Ending {
	return t.job.Conclude(t.run.row.Kind, ending, time.Since(t.run.row.Started))
}

func (t *goalTask) record(closing protocol.Closing) protocol.Payload {
	return goalRecord(t.run.row.Kind, t.job.Finished(closing))
}

// HoldSession is called for each worker turn, so that others can speak in the
// session between two of them.
func (t *goalTask) HoldSession(ctx context.Context) (release func(), err error) {
	return t.run.scheduled.HoldSession(ctx)
}

func (t *goalTask) TakeTurn(ctx context.Context, text string) error {
	return t.run.takeChildTurn(ctx, text)
}

func (t *goalTask) Entered(iteration int, phase string) {
	t.run.progress.Store(&progress{iteration, phase})
}

func bareGoalRecord(row *store.Run, closing protocol.Closing) protocol.Payload {
	return goalRecord(row.Kind, (&goal.Job{ID: row.ID}).Finished(closing))
}

func goalRecord(kind string, finished protocol.GoalFinished) protocol.Payload {
	if kind == protocol.KindVerify {
		return protocol.VerifyFinished(finished)
	}
	return finished
}
