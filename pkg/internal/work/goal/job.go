// Package goal decides whether work is done. A goal is met when every check
// passed on the final tree, run by this package, and the verifier said yes.
package goal

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/tree"
	"github.com/codepapr/codepapr/pkg/internal/work/report"
	"github.com/codepapr/codepapr/protocol"
)

// Scheduler is what a goal needs of its host.
type Scheduler interface {
	// HoldSession waits for the session's turn lock.
	HoldSession(ctx context.Context) (release func(), err error)
	// TakeTurn runs one worker turn. The session is held.
	TakeTurn(ctx context.Context, text string) error
	// Entered hears of each phase.
	Entered(iteration int, phase string)
}

// Job is one goal or verification under way.
type Job struct {
	ID, SessionID string
	Spec          *Spec
	// Progress is nil for a verification.
	Progress  *Progress
	Run       *turn.Run
	Reports   *report.Files
	Scheduler Scheduler

	// copy is set while a copy of what is staged is judged.
	copy      *tree.Tree
	iteration int
	results   []protocol.CheckResult
	verdict   *protocol.Verdict
	changed   []string
	// patch, if set, writes the change. It is called after the work has returned.
	patch func(io.Writer) error
	// guard, if set, runs each check, and says why it must count as failed.
	guard func(ctx context.Context, check func() error) (failure string, err error)
	// rollBack is set once a goal has a baseline.
	rollBack   func(context.Context) (restored []string, err error)
	rolledBack []string
}

// Finished returns the closing record of a job that ended so. It serves a job
// that never began, too.
func (j *Job) Finished(closing protocol.Closing) protocol.GoalFinished {
	return protocol.GoalFinished{
		GoalID: j.ID, Closing: closing, Iterations: j.iteration, Verdict: j.verdict,
		Checks: append([]protocol.CheckResult{}, j.results...), Changed: append([]string{}, j.changed...),
		RolledBack: j.rolledBack,
	}
}

// ownFiles are the absolute paths that are no part of the change.
func (j *Job) ownFiles() []string { return append(j.Run.OwnFiles(), j.Reports.Paths()...) }

func (j *Job) enter(phase string) {
	j.Scheduler.Entered(j.iteration, phase)
	j.Run.Stream.Publish(protocol.GoalProgress{GoalID: j.ID, Iteration: j.iteration, Phase: phase})
}

func met(reason string) *turn.Ending { return &turn.Ending{Status: protocol.StatusMet, Reason: reason} }

func notMet(reason, format string, args ...any) *turn.Ending {
	return &turn.Ending{
		Status: protocol.StatusNotMet, Reason: reason, ExitCode: protocol.ExitNotMet, Message: fmt.Sprintf(format, args...),
	}
}

// obstacle names, on one line, what keeps the job from being met.
func (j *Job) obstacle() string {
	oneLine := func(text string) string { return report.Shorten(strings.Join(strings.Fields(text), " "), 300) }
	if failures := failed(j.results); len(failures) > 0 {
		return fmt.Sprintf("the check %q %s", oneLine(failures[0].Command), outcome(failures[0]))
	}
	return "the verifier said no: " + strings.TrimSuffix(oneLine(j.verdict.Reason), ".")
}
