package goal

import (
	"context"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/protocol"
)

// maxJudgements bounds how often a tree that keeps changing is judged anew.
const maxJudgements = 4

// judge runs the checks and asks the verifier until both have seen the same,
// final tree. It returns no ending when the worker must go on.
func (p *pursuit) judge(ctx context.Context) (*turn.Ending, error) {
	var written []string
	for range maxJudgements {
		passed, meanwhile, err := p.checkTree(ctx)
		if err != nil || !passed {
			return nil, err
		}
		if written = p.tree.dropByproducts(written, meanwhile); len(written) > 0 {
			continue
		}
		if !p.Spec.Verifier {
			return met(""), nil
		}
		if err := p.askVerifier(ctx); err != nil || !p.verdict.Met {
			return nil, err
		}
		if err := p.look(ctx); err != nil {
			return nil, err
		}
		if written = p.tree.writtenSince(p.judged); len(written) == 0 {
			return met(""), nil
		}
	}
	ending := notMet(protocol.ReasonChecks, "%s kept changing while the tree was judged", listed(written))
	ending.Hint = "stop what writes there, or leave it out with --exclude"
	return ending, nil
}

// askVerifier gets a verdict on the tree, unless there is one: asking again
// about a tree that was refused would only fish for a yes.
func (p *pursuit) askVerifier(ctx context.Context) error {
	if p.verdict != nil {
		return nil
	}
	p.enter(protocol.PhaseVerify)
	brief, err := p.verifierBrief(p.tree.changes())
	if err != nil {
		return err
	}
	p.judged = p.tree.latest
	p.verdict, err = p.Run.Verify(ctx, p.Run.Tree, brief)
	return err
}

// checkTree runs the checks, and returns the paths that changed meanwhile too.
func (p *pursuit) checkTree(ctx context.Context) (passed bool, written []string, err error) {
	if err := p.putBack(ctx); err != nil || len(p.Spec.checks) == 0 {
		return err == nil, nil, err
	}
	before, stamps := p.tree.latest, p.Run.Snapshots.Stamps(p.Progress.CheckMade)
	if passed, err = p.runChecks(ctx); err != nil {
		return false, nil, err
	}
	if !passed {
		p.verdict = nil
	}
	if err := p.look(ctx); err != nil {
		return false, nil, err
	}
	return passed, p.tree.writtenSince(before), p.claimCheckMade(before, stamps)
}
