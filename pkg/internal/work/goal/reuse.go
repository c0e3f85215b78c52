package goal

import (
	"context"

	"github.com/codepapr/codepapr/pkg/internal/loop/turn"
	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
	"github.com/codepapr/codepapr/pkg/internal/work/judge"
)

// reusingJudge does not run failed checks again while nothing has happened that
// could change their results. Results that passed are never reused.
type reusingJudge struct {
	examiner
	subject *subject
	actions *turn.Actions
	// failure is nil unless the latest checks failed.
	failure *failure
}

// failure is the evidence of failed checks, and what tells whether it still holds.
type failure struct {
	evidence judge.Evidence
	// acted and written count from before the checks, so that a check which
	// changes the tree runs again on what it made.
	acted   func() bool
	written func() []string
	// ignored is from after the checks, as most of them leave build output.
	ignored *snapshot.Snapshot
}

func (r *reusingJudge) Start(ctx context.Context) (judge.Evidence, error) {
	return r.remember(ctx, r.examiner.Start)
}

// Judge expects that the subject was looked at since the worker's turn.
func (r *reusingJudge) Judge(ctx context.Context) (judge.Evidence, error) {
	if f := r.failure; f != nil && !f.acted() && len(f.written()) == 0 {
		if ignored, err := r.subject.ignoredSince(ctx, f.ignored); err != nil || len(ignored) == 0 {
			return f.evidence, err
		}
	}
	return r.remember(ctx, r.examiner.Judge)
}

func (r *reusingJudge) remember(ctx context.Context, examine func(context.Context) (judge.Evidence, error)) (judge.Evidence, error) {
	r.failure = nil
	acted, written := r.actions.Mark(), r.subject.Mark()
	evidence, err := examine(ctx)
	if err != nil || evidence.ChecksPassed() {
		return evidence, err
	}
	ignored, err := r.subject.List(ctx)
	if err == nil {
		r.failure = &failure{evidence: evidence, acted: acted, written: written, ignored: ignored}
	}
	return evidence, err
}
