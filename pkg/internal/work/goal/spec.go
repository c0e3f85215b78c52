package goal

import (
	"cmp"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/work/judge"
	"github.com/codepapr/codepapr/protocol"
)

// Defaults of a goal.
const (
	DefaultTimeout    = 30 * time.Minute
	defaultIterations = 20
)

// Spec is a goal whose params make sense.
type Spec struct {
	judge.Criteria
	maxIterations int
	ifFailing     bool
	plan          bool
	protect       []string
	rollback      bool
}

// NewSpec checks the params of a goal. Its error is a *protocol.Error.
func NewSpec(params protocol.GoalParams) (*Spec, error) {
	criteria, err := judge.NewCriteria(params.Objective, params.Criteria)
	switch noChecks := !criteria.HasChecks(); {
	case err != nil:
		return nil, err
	case noChecks && criteria.Objective == "":
		return nil, usage("a goal needs an objective or a check").WithHint(`as in: goal "fix the parser" --check "make test"`)
	case noChecks && params.NoVerifier:
		return nil, usage("--no-verifier needs a check")
	case noChecks && params.IfFailing:
		return nil, usage("--if-failing needs a check")
	case params.MaxIterations < 0:
		return nil, usage("--max-iterations cannot be negative")
	}
	if err := judge.CheckGlobs("--protect", params.Protect); err != nil {
		return nil, err
	}
	criteria.Verifier = !params.NoVerifier
	return &Spec{
		Criteria:      criteria,
		maxIterations: cmp.Or(params.MaxIterations, defaultIterations),
		ifFailing:     params.IfFailing || criteria.Objective == "",
		plan:          !params.NoPlan,
		protect:       params.Protect,
		rollback:      params.Rollback,
	}, nil
}

func usage(format string, args ...any) *protocol.Error {
	return protocol.Errorf(protocol.ExitUsage, format, args...)
}
