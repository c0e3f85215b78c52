package goal

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/work/report"
	"github.com/codepapr/codepapr/protocol"
)

// maxPasses bounds how often a claim about a tree that keeps changing is judged anew.
const maxPasses = 4

// Verify judges the tree as it stands: the checks, then the claim if there is
// one. A claim holds only for a tree that stood still from before the checks
// until after the verdict.
func (j *Job) Verify(ctx context.Context) (*turn.Ending, error) {
	j.enter(protocol.PhaseStarted)
	top, err := j.findRepository()
	if err != nil {
		return nil, err
	}
	var watch *claimWatch
	if j.Spec.Verifier {
		if watch, err = watchClaim(ctx, j); err != nil {
			return nil, err
		}
	}
	for range maxPasses {
		if ending, err := j.verifyOnce(ctx, top, watch); ending != nil || err != nil {
			return ending, err
		}
	}
	ending := notMet(protocol.ReasonChecks, "%s kept changing while the tree was judged", report.Shorten(strings.Join(watch.written, ", "), 300))
	ending.Hint = "stop what writes there, or name it with --exclude"
	return ending, nil
}

// findRepository returns the top of git's working tree, or "" where there is
// none or nothing needs it.
func (j *Job) findRepository() (string, error) {
	spec := j.Spec
	needed := spec.Staged || spec.Since != "" || spec.Reports.Patch != ""
	if !needed && !spec.Verifier && spec.Reports == (protocol.Reports{}) {
		return "", nil
	}
	top := workingTree(j.Run.Root)
	if top == "" && needed {
		return "", refusal("", "--staged, --since and --patch need a git repository, and %s is in none", j.Run.Root)
	}
	if top == "" {
		j.Run.Stream.Warn("there is no git repository here, so what has changed is not known")
	}
	return top, nil
}

// verifyOnce returns no ending when the tree changed under it. Without a claim,
// watch is nil.
func (j *Job) verifyOnce(ctx context.Context, top string, watch *claimWatch) (*turn.Ending, error) {
	subject, err := j.openSubject(ctx, top)
	if err != nil {
		return nil, err
	}
	defer subject.close()
	passed, err := j.runChecks(ctx)
	switch {
	case err != nil:
		return nil, err
	case !passed:
		return notMet(protocol.ReasonChecks, "%s", j.obstacle()), nil
	case watch == nil:
		return met(""), nil
	}
	if len(j.results) > 0 {
		if moved, err := watch.movedByChecks(ctx, subject); moved || err != nil {
			return nil, err
		}
	}
	j.enter(protocol.PhaseVerify)
	brief, err := j.claimBrief(subject)
	if err != nil {
		return nil, err
	}
	if j.verdict, err = j.Run.Verify(ctx, cmp.Or(j.copy, j.Run.Tree), brief); err != nil {
		return nil, err
	}
	if !j.verdict.Met {
		return notMet(protocol.ReasonVerifier, "%s", j.obstacle()), nil
	}
	if moved, err := watch.moved(ctx, subject); moved || err != nil {
		j.verdict = nil
		return nil, err
	}
	return met(""), nil
}

func (j *Job) claimBrief(s *subject) (string, error) {
	const preface = "The objective is a claim about the project as it stands, which may hold without any change.\n\n"
	if s.repo == nil {
		return preface + "Objective: " + j.objective() + "\n" + j.checkReport(passedOutputBytes), nil
	}
	brief, err := j.verifierBrief(s.changes)
	return preface + brief, err
}

// refusal ends a run whose options turn out to make no sense here.
func refusal(hint, format string, args ...any) *turn.Ending {
	return &turn.Ending{
		Status: protocol.StatusFailed, Reason: protocol.ReasonUsage, ExitCode: protocol.ExitUsage,
		Message: fmt.Sprintf(format, args...), Hint: hint,
	}
}
