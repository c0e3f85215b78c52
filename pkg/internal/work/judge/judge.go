// Package judge decides whether a tree meets its criteria. It is met when every
// check passed on the final tree, run by this package, and the verifier said yes.
// Goals and verifications differ only in their Subject.
package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/tree"
	"github.com/codepapr/codepapr/pkg/internal/work/report"
	"github.com/codepapr/codepapr/protocol"
)

// maxPasses bounds how often a tree that keeps changing is judged again.
const maxPasses = 4

// Subject is a tree and its change. The tree may be written to while it is judged.
type Subject interface {
	// Check brings the subject up to date, and has run run the checks. It returns
	// the sorted paths that were written meanwhile.
	Check(ctx context.Context, run func(Guard) error) (written []string, err error)
	// Shell returns a new shell for checks, and Tree the tree that they ran in.
	Shell() Shell
	Tree() *tree.Tree
	// Changes returns the change that the verifier judges. It is false where that cannot be known.
	Changes() (changes []Change, known bool)
	// Look notices what was written since the last look. Check ends with one.
	Look(ctx context.Context) error
	// Mark returns a function that lists, sorted, the paths written between the
	// last look before Mark and the last look before its own call.
	Mark() (written func() []string)
	// Untracked returns those of paths that git does not track.
	Untracked(paths []string) []string
}

// Verifier is the model that gives verdicts.
type Verifier interface {
	// Verify returns a verdict or an error. The model knows only brief and what it reads in t.
	Verify(ctx context.Context, t *tree.Tree, brief string) (*protocol.Verdict, error)
	// VerifierRoom is the most bytes that a brief should take, or zero if that is not known.
	VerifierRoom() int
}

// Observer follows the judging.
type Observer interface {
	Enter(phase string)
	CheckFinished(protocol.CheckResult)
}

// Evidence is what is known of the subject.
type Evidence struct {
	// Met is set when the checks and the verifier agreed on one tree.
	Met bool
	// Checks are the latest results.
	Checks []protocol.CheckResult
	// Verdict is nil when none was given on the tree as it was last seen.
	Verdict *protocol.Verdict
	// Final, if set, ends the run: more work would not help.
	Final *turn.Ending
}

// Obstacle names, on one line, what keeps the subject from being met.
func (e Evidence) Obstacle() string {
	oneLine := func(text string) string { return report.Shorten(strings.Join(strings.Fields(text), " "), 300) }
	if failures := failed(e.Checks); len(failures) > 0 {
		return fmt.Sprintf("the check %q %s", oneLine(failures[0].Command), outcome(failures[0]))
	}
	return "the verifier said no: " + strings.TrimSuffix(oneLine(e.Verdict.Reason), ".")
}

// ChecksPassed reports whether none of the latest results is a failure.
func (e Evidence) ChecksPassed() bool { return len(failed(e.Checks)) == 0 }

// Judge judges one subject, as often as it is asked. It is for one goroutine.
type Judge struct {
	Criteria Criteria
	Subject  Subject
	Verifier Verifier
	Observer Observer

	results []protocol.CheckResult
	verdict *protocol.Verdict
	// sinceVerdict lists what was written after the tree that the verdict is about.
	sinceVerdict func() []string
	// byproducts are files that the checks regenerate, such as a coverage report.
	// They are no reason to judge again, and they stay in the change.
	byproducts map[string]bool
}

// Evidence returns what is known now, without looking at the subject.
func (j *Judge) Evidence() Evidence {
	e := Evidence{Checks: j.results}
	if j.verdict != nil && len(j.WithoutByproducts(j.sinceVerdict())) == 0 {
		e.Verdict = j.verdict
	}
	return e
}

// Check runs the checks once, and judges nothing else.
func (j *Judge) Check(ctx context.Context) (Evidence, error) {
	_, err := j.check(ctx)
	return j.Evidence(), err
}

// Judge runs the checks and asks the verifier until both have seen the same,
// final tree.
func (j *Judge) Judge(ctx context.Context) (Evidence, error) {
	var written []string
	for range maxPasses {
		byChecks, err := j.check(ctx)
		if err != nil || !j.Evidence().ChecksPassed() {
			return j.Evidence(), err
		}
		j.noteByproducts(written, byChecks)
		if written = j.WithoutByproducts(byChecks); len(written) > 0 {
			continue
		}
		sinceChecks := j.Subject.Mark()
		if j.Criteria.Verifier {
			if err := j.askVerifier(ctx); err != nil || !j.verdict.Met {
				return j.Evidence(), err
			}
			if err := j.Subject.Look(ctx); err != nil {
				return j.Evidence(), err
			}
		}
		if written = j.WithoutByproducts(sinceChecks()); len(written) == 0 {
			e := j.Evidence()
			e.Met = true
			return e, nil
		}
	}
	e := j.Evidence()
	e.Final = NotMet(protocol.ReasonChecks, "%s kept changing while the tree was judged", Listed(written))
	e.Final.Hint = "stop what writes there, or leave it out with --exclude"
	return e, nil
}

func (j *Judge) check(ctx context.Context) (written []string, err error) {
	return j.Subject.Check(ctx, func(guard Guard) error {
		if !j.Criteria.HasChecks() {
			return nil
		}
		j.Observer.Enter(protocol.PhaseCheck)
		results, err := j.Criteria.run(ctx, j.Subject.Shell(), guard, j.Observer.CheckFinished)
		if err != nil {
			return err
		}
		if j.results = results; len(failed(results)) > 0 {
			j.verdict = nil
		}
		return nil
	})
}

// askVerifier gets a verdict on the tree, unless there is one. Asking again
// about a tree that was refused would only invite a lucky yes.
func (j *Judge) askVerifier(ctx context.Context) error {
	if j.Evidence().Verdict != nil {
		return nil
	}
	j.Observer.Enter(protocol.PhaseVerify)
	brief, err := j.verifierBrief(ctx)
	if err != nil {
		return err
	}
	j.sinceVerdict = j.Subject.Mark()
	j.verdict, err = j.Verifier.Verify(ctx, j.Subject.Tree(), brief)
	return err
}

// noteByproducts takes the paths that were written in two passes in a row. An
// untracked file that was written in both is a byproduct.
func (j *Judge) noteByproducts(earlier, later []string) {
	again := slices.DeleteFunc(slices.Clone(later), func(path string) bool {
		_, found := slices.BinarySearch(earlier, path)
		return !found
	})
	if len(again) == 0 {
		return
	}
	if j.byproducts == nil {
		j.byproducts = map[string]bool{}
	}
	for _, path := range j.Subject.Untracked(again) {
		j.byproducts[path] = true
	}
}

// WithoutByproducts returns paths without the files that the checks regenerate.
func (j *Judge) WithoutByproducts(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return j.byproducts[path] })
}

// Met is the ending of a run that was met.
func Met(reason string) *turn.Ending { return &turn.Ending{Status: protocol.StatusMet, Reason: reason} }

// NotMet is the ending of a run that was judged and not met.
func NotMet(reason, format string, args ...any) *turn.Ending {
	return &turn.Ending{
		Status: protocol.StatusNotMet, Reason: reason, ExitCode: protocol.ExitNotMet, Message: fmt.Sprintf(format, args...),
	}
}

// Listed names paths within a sentence.
func Listed(paths []string) string {
	const most = 10
	if len(paths) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
	}
	return strings.Join(paths, ", ")
}
