package project

import (
	"context"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/state/store"
	"github.com/codepapr/codepapr/pkg/internal/work/goal"
	"github.com/codepapr/codepapr/pkg/internal/work/job"
	"github.com/codepapr/codepapr/pkg/internal/work/judge"
	"github.com/codepapr/codepapr/pkg/internal/work/report"
	"github.com/codepapr/codepapr/pkg/internal/work/schedule"
	"github.com/codepapr/codepapr/pkg/internal/work/verify"
	"github.com/codepapr/codepapr/protocol"
)

// PrepareGoal prepares a new goal, or the session's unfinished one.
func (s *State) PrepareGoal(client Client, params protocol.GoalParams) (_ *Run, err error) {
	t := &goalTask{progress: goal.Start(params, client.Caller.Dir)}
	if params.Resume {
		if err := t.resume(s, &params); err != nil {
			return nil, err
		}
	}
	spec, err := goal.NewSpec(t.progress.Params)
	if err != nil {
		return nil, err
	}
	if client.inUnintendedFolder() {
		return nil, protocol.Errorf(protocol.ExitUsage, "a goal does not work in %s unless that is asked for", client.Caller.Dir).
			WithHint("change to the project's folder, or name the folder with -C")
	}
	needs := turn.Needs{Worker: true, Verifier: spec.Verifier, Dir: t.progress.Dir, DefaultTimeout: goal.DefaultTimeout}
	r, err := s.prepare(client, protocol.KindGoal, params.RunParams, len(params.Objective), needs)
	if err != nil {
		return nil, err
	}
	err = t.bind(r, params.Reports)
	t.goal = goal.New(t.job, spec, t.progress, t)
	r.queue, r.task, r.title, t.work = schedule.Goals, t, spec.Title(), t.goal
	return r, err
}

// PrepareVerify prepares a verification.
func (s *State) PrepareVerify(client Client, params protocol.VerifyParams) (*Run, error) {
	spec, err := verify.NewSpec(params)
	if err != nil {
		return nil, err
	}
	r, err := s.prepare(client, protocol.KindVerify, params.RunParams, len(params.Claim), turn.Needs{Verifier: spec.Verifier})
	if err != nil {
		return nil, err
	}
	t := new(jobTask)
	err = t.bind(r, params.Reports)
	r.task, r.title, t.work = t, spec.Title(), verify.New(t.job, spec)
	return r, err
}

// jobTask is the task of a run that ends in a judgement.
type jobTask struct {
	run  *Run
	job  *job.Job
	work interface {
		Do(ctx context.Context) (*turn.Ending, error)
		Conclude(ending *turn.Ending, took time.Duration) *turn.Ending
		Record(protocol.Closing) protocol.Payload
	}
}

// bind makes the job of r, and opens its reports.
func (t *jobTask) bind(r *Run, reports protocol.Reports) (err error) {
	onPhase := func(iteration int, phase string) { r.progress.Store(&progress{iteration, phase}) }
	t.run, t.job = r, &job.Job{ID: r.row.ID, Run: r.loop, OnPhase: onPhase}
	t.job.Reports, err = report.Open(reports, r.loop.Caller)
	return err
}

func (t *jobTask) admit(sessionID string) error {
	t.job.SessionID = sessionID
	return nil
}

func (t *jobTask) save() error { return nil }

func (t *jobTask) discard() { t.job.Reports.Close() }

func (t *jobTask) do(ctx context.Context) (*turn.Ending, error) { return t.work.Do(ctx) }

func (t *jobTask) conclude(ending *turn.Ending) *turn.Ending {
	return t.work.Conclude(ending, time.Since(t.run.row.Started))
}

func (t *jobTask) record(closing protocol.Closing) protocol.Payload { return t.work.Record(closing) }

// goalTask is a goal's task, and its goal.Session.
type goalTask struct {
	jobTask
	goal     *goal.Goal
	progress *goal.Progress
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
	if t.progress, err = goal.Resume(s.Store, session.ID, *params); err == nil {
		t.resumes, err = s.Store.LatestOfKind(session.ID, protocol.KindGoal)
	}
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

func (t *goalTask) save() error { return t.goal.Save() }

// Hold is called for each worker turn, so that others can speak in the
// session between two of them.
func (t *goalTask) Hold(ctx context.Context) (release func(), err error) {
	return t.run.scheduled.HoldSession(ctx)
}

func (t *goalTask) TakeTurn(ctx context.Context, text string) error {
	return t.run.takeChildTurn(ctx, text)
}

// bareGoalRecord is bareRecord for a goal or a verification.
func bareGoalRecord(row *store.Run, closing protocol.Closing) protocol.Payload {
	finished := (&job.Job{ID: row.ID}).Record(closing, judge.Evidence{}, nil)
	if row.Kind == protocol.KindVerify {
		return protocol.VerifyFinished(finished)
	}
	return finished
}
