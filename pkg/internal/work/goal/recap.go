package goal

import (
	"context"
	"slices"

	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
	"github.com/codepapr/codepapr/pkg/internal/work/judge"
)

// recap says where the goal stands. changed holds the paths that differ from the
// start, and unchecked those that were written since evidence was gathered.
func (l *loop) recap(evidence judge.Evidence, changed, unchecked []string) string {
	recap := l.assignment() + l.steps()
	if len(changed) == 0 {
		recap += "\nNo file differs from the start.\n"
	} else {
		recap += "\nFiles changed so far: " + judge.ListedUpTo(changed, maxRecapPaths) + "\n"
	}
	if len(unchecked) > 0 && len(evidence.Checks) > 0 {
		// Their output would send the worker after faults that it may have fixed.
		recap += "\nThe following results are out of date. They are from before the latest change to " + judge.Listed(unchecked) + ".\n"
		evidence.Checks = slices.Clone(evidence.Checks)
		for i := range evidence.Checks {
			evidence.Checks[i].Output = ""
		}
	}
	return recap + l.feedback(evidence, "")
}

const maxRecapPaths = 50

// saveRecap stores the progress with a recap as of the last look.
func (g *Goal) saveRecap() error {
	s := g.subject
	unchecked := snapshot.Paths(s.Since(s.checked))
	g.progress.Recap = g.loop.recap(g.judge.Evidence(), snapshot.Paths(s.Since(s.Baseline)), unchecked)
	return g.Save()
}

// renewRecap is saveRecap in the middle of a worker turn.
func (g *Goal) renewRecap(ctx context.Context) error {
	if err := g.subject.History.Look(ctx); err != nil {
		return err
	}
	return g.saveRecap()
}
