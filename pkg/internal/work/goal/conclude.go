package goal

import (
	"context"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/work/report"
	"github.com/codepapr/codepapr/protocol"
)

// Conclude writes the reports and then rolls back, however the job ended, also
// when it never began. A goal that was met and whose reports are missing has failed.
func (j *Job) Conclude(kind string, ending *turn.Ending, took time.Duration) *turn.Ending {
	defer j.Reports.Close()
	outcome := report.Outcome{
		Kind: kind, Objective: j.Spec.Objective, Record: j.Finished(j.Run.Closing(ending, turn.Mark{})), Took: took, Patch: j.patch,
	}
	for _, c := range j.Spec.checks {
		outcome.Commands = append(outcome.Commands, c.command)
	}
	wasMet := ending.Status == protocol.StatusMet
	if err := j.Reports.Write(outcome); err != nil && wasMet {
		ending = turn.EndingOf(protocol.Errorf(protocol.ExitHost, "it was met, but a report is missing: %v", err))
	} else if err != nil {
		j.Run.Stream.Warn("a report is missing: " + err.Error())
	}
	if wasMet || !j.Spec.rollback || j.rollBack == nil {
		return ending
	}
	ctx, cancel := context.WithTimeout(context.Background(), tidyTimeout)
	defer cancel()
	var err error
	if j.rolledBack, err = j.rollBack(ctx); err != nil {
		return turn.EndingOf(protocol.Errorf(protocol.ExitHost, "%s, and the rollback failed: %v", ending.Message, err))
	}
	return ending
}
