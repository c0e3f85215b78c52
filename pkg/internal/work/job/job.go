// Package job holds what every run that ends in a judgement shares: its identity,
// its progress events and its reports.
package job

import (
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/work/judge"
	"github.com/codepapr/codepapr/pkg/internal/work/report"
	"github.com/codepapr/codepapr/protocol"
)

// Job is the shared part of a goal or a verification.
type Job struct {
	ID, SessionID string
	Run           *turn.Run
	Reports       *report.Files
	// OnPhase hears of each phase.
	OnPhase func(iteration int, phase string)
	// Iteration counts a goal's worker turns, the one under way included.
	Iteration int
}

// NewJudge returns a judge that asks the run's verifier and publishes the job's events.
func (j *Job) NewJudge(criteria judge.Criteria) *judge.Judge {
	return &judge.Judge{Criteria: criteria, Verifier: &j.Run.Advisers, Observer: j}
}

// Enter implements judge.Observer.
func (j *Job) Enter(phase string) {
	j.OnPhase(j.Iteration, phase)
	j.Run.Stream.Publish(protocol.GoalProgress{GoalID: j.ID, Iteration: j.Iteration, Phase: phase})
}

// CheckFinished implements judge.Observer.
func (j *Job) CheckFinished(result protocol.CheckResult) {
	j.Run.Stream.Publish(protocol.CheckFinished{GoalID: j.ID, Iteration: j.Iteration, CheckResult: result})
}

// Warn publishes a warning.
func (j *Job) Warn(message string) { j.Run.Stream.Warn(message) }

// OwnFiles are the absolute paths that the run writes for itself. They are no part of the change.
func (j *Job) OwnFiles() []string { return append(j.Run.OwnFiles(), j.Reports.Paths()...) }

// Record returns the closing record of a job that ended with this evidence and these changed paths.
func (j *Job) Record(closing protocol.Closing, evidence judge.Evidence, changed []string) protocol.GoalFinished {
	return protocol.GoalFinished{
		GoalID: j.ID, Closing: closing, Iterations: j.Iteration, Verdict: evidence.Verdict,
		Checks: append([]protocol.CheckResult{}, evidence.Checks...), Changed: append([]string{}, changed...),
	}
}

// WriteReports writes and closes the reports, however the job ended, and returns
// the ending. A job that was met and whose reports are missing has failed.
func (j *Job) WriteReports(ending *turn.Ending, criteria judge.Criteria, took time.Duration, outcome report.Outcome) *turn.Ending {
	defer j.Reports.Close()
	outcome.Objective, outcome.Commands, outcome.Took = criteria.Objective, criteria.Commands(), took
	switch err := j.Reports.Write(outcome); {
	case err == nil:
	case ending.Status == protocol.StatusMet:
		return turn.EndingOf(protocol.Errorf(protocol.ExitHost, "it was met, but a report is missing: %v", err))
	default:
		j.Warn("a report is missing: " + err.Error())
	}
	return ending
}
