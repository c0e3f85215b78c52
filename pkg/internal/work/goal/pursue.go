package goal

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
	"github.com/codepapr/codepapr/protocol"
)

const (
	// stallAfter is the number of iterations in a row that may change nothing.
	stallAfter = 3
	// tidyTimeout bounds each piece of work that follows a cancel.
	tidyTimeout = time.Minute
)

// pursuit is a goal's loop.
type pursuit struct {
	*Job
	tree *history
	// judged is the tree that the verdict was given on.
	judged *snapshot.Snapshot
	// undone holds the protected paths that were put back since the worker was last told.
	undone []string
}

// Pursue works until the goal is met or cannot be.
func (j *Job) Pursue(ctx context.Context) (*turn.Ending, error) {
	j.iteration = j.Progress.Iterations
	j.enter(protocol.PhaseStarted)
	tree, err := watchTree(ctx, j)
	if err == nil {
		err = j.Save()
	}
	if err != nil {
		return nil, err
	}
	p := &pursuit{Job: j, tree: tree}
	if len(j.Spec.protect) > 0 {
		j.guard = p.guardCheck
		p.warnOfIdleGlobs()
	}
	ending, err := p.iterate(ctx)
	if err != nil {
		if err := p.tidy(ctx); err != nil {
			j.Run.Stream.Warn("the list of changed files may be incomplete: " + err.Error())
		}
	}
	differences := tree.differences(tree.baseline)
	j.changed = pathsOf(differences)
	j.patch = func(w io.Writer) error {
		omitted, err := j.Run.Snapshots.Patch(w, differences)
		if len(omitted) > 0 {
			j.Run.Stream.Warn("too large or unreadable, and so not in the patch: " + listed(omitted))
		}
		return err
	}
	j.rollBack = p.rollBack
	return ending, err
}

func (p *pursuit) iterate(ctx context.Context) (*turn.Ending, error) {
	progress, resumed := p.Progress, p.Progress.Working
	if !resumed {
		if ending, err := p.begin(ctx); ending != nil || err != nil {
			return ending, err
		}
	} else if ending, err := p.judge(ctx); ending != nil || err != nil {
		return ending, err
	}
	for brief := p.firstBrief(resumed); ; brief = p.nextBrief() {
		switch {
		case progress.Idle >= stallAfter:
			return notMet(protocol.ReasonStalled, "nothing changed in %d iterations, and %s", progress.Idle, p.obstacle()), nil
		case progress.Iterations < p.Spec.maxIterations:
		case len(failed(p.results)) == 0:
			return notMet(protocol.ReasonVerifier, "the iterations are used up, and %s", p.obstacle()), nil
		default:
			return notMet(protocol.ReasonIterations, "the iterations are used up, and %s", p.obstacle()), nil
		}
		if err := p.work(ctx, brief); err != nil {
			return nil, err
		}
		if ending, err := p.judge(ctx); ending != nil || err != nil {
			return ending, err
		}
	}
}

// begin does what comes before the first worker turn. It returns an ending when
// there is nothing to do.
func (p *pursuit) begin(ctx context.Context) (_ *turn.Ending, err error) {
	passed, _, err := p.checkTree(ctx)
	if err != nil {
		return nil, err
	}
	if passed && p.Spec.ifFailing {
		return met(protocol.ReasonAlreadyMet), nil
	}
	if p.Spec.plan {
		p.enter(protocol.PhasePlan)
		if p.Progress.Plan, err = p.Run.Plan(ctx, p.Run.Tree, p.plannerBrief()); err != nil {
			return nil, err
		}
	}
	p.Progress.Working = true
	return nil, p.Save()
}

// work takes one worker turn. It holds the session from the snapshot before to
// the one after, so that no other turn's edits pass for the goal's.
func (p *pursuit) work(ctx context.Context, brief string) error {
	p.iteration, p.undone = p.Progress.Iterations+1, nil
	p.enter(protocol.PhaseWork)
	release, err := p.Scheduler.HoldSession(ctx)
	if err != nil {
		return err
	}
	defer release()
	if err := p.look(ctx); err != nil {
		return err
	}
	before := p.tree.latest
	step, err := p.Run.Ledger.Begin(p.SessionID, p.Progress.id, before)
	if err != nil {
		return err
	}
	failure := p.Scheduler.TakeTurn(ctx, brief)
	tidied := p.tidy(ctx)
	if err := errors.Join(failure, tidied, step.End(p.tree.latest, func(path string) bool { return !p.tree.excludes(path) })); err != nil {
		return err
	}
	p.Progress.Iterations++
	if p.Progress.Idle++; len(p.tree.writtenSince(before)) > 0 {
		p.Progress.Idle = 0
	}
	return p.Save()
}

// tidy looks at the tree and puts the protected files back, also after a cancel.
func (p *pursuit) tidy(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	if err := p.look(ctx); err != nil {
		return err
	}
	return p.putBack(ctx)
}

// look records the tree, and forgets a verdict that this outdates.
func (p *pursuit) look(ctx context.Context) error {
	err := p.tree.look(ctx)
	if p.verdict != nil && len(p.tree.writtenSince(p.judged)) > 0 {
		p.verdict = nil
	}
	return err
}
