package goal

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/state/snapshot"
	"github.com/codepapr/codepapr/protocol"
)

// Defaults of a goal.
const (
	DefaultTimeout      = 30 * time.Minute
	defaultIterations   = 20
	defaultCheckTimeout = 10 * time.Minute
)

// Spec is a goal or a claim that was found to make sense.
type Spec struct {
	// Objective is the claim of a verification. It may be empty.
	Objective string
	// Verifier says whether a verdict is needed.
	Verifier bool
	// Staged and Since choose the change that a verification judges.
	Staged  bool
	Since   string
	Exclude []string
	Reports protocol.Reports

	checks        []check
	match         *regexp.Regexp
	checkTimeout  time.Duration
	maxIterations int
	ifFailing     bool
	plan          bool
	protect       []string
	rollback      bool
}

type check struct {
	command string
	match   *regexp.Regexp
}

// NewGoal checks the params of a goal. Its error is a *protocol.Error.
func NewGoal(params protocol.GoalParams) (*Spec, error) {
	spec, err := newSpec(params.Objective, params.Criteria)
	switch {
	case err != nil:
		return nil, err
	case len(spec.checks) == 0 && spec.Objective == "":
		return nil, usage("a goal needs an objective or a check").WithHint(`as in: goal "fix the parser" --check "make test"`)
	case len(spec.checks) == 0 && params.NoVerifier:
		return nil, usage("--no-verifier needs a check")
	case len(spec.checks) == 0 && params.IfFailing:
		return nil, usage("--if-failing needs a check")
	case params.MaxIterations < 0:
		return nil, usage("--max-iterations cannot be negative")
	}
	if err := checkGlobs("--protect", params.Protect); err != nil {
		return nil, err
	}
	spec.protect, spec.rollback = params.Protect, params.Rollback
	spec.Verifier, spec.plan = !params.NoVerifier, !params.NoPlan
	spec.ifFailing = params.IfFailing || spec.Objective == ""
	spec.maxIterations = cmp.Or(params.MaxIterations, defaultIterations)
	return spec, nil
}

// NewClaim checks the params of a verification. Its error is a *protocol.Error.
func NewClaim(params protocol.VerifyParams) (*Spec, error) {
	spec, err := newSpec(params.Claim, params.Criteria)
	if err != nil {
		return nil, err
	}
	if len(spec.checks) == 0 && spec.Objective == "" {
		return nil, usage("there is nothing to verify").WithHint("give a claim, a --check, or both")
	}
	spec.Verifier, spec.Staged, spec.Since, spec.Reports = spec.Objective != "", params.Staged, params.Since, params.Reports
	return spec, nil
}

// Title is what a session that starts with the goal is listed as.
func (s *Spec) Title() string {
	if s.Objective != "" {
		return s.Objective
	}
	return s.checks[0].command
}

func newSpec(objective string, criteria protocol.Criteria) (spec *Spec, err error) {
	spec = &Spec{
		Objective:    strings.TrimSpace(objective),
		Exclude:      criteria.Exclude,
		checkTimeout: cmp.Or(time.Duration(criteria.CheckTimeout), defaultCheckTimeout),
	}
	for _, given := range criteria.Checks {
		if strings.TrimSpace(given.Command) == "" {
			return nil, usage("a check is empty").WithHint("an empty command would always pass; is a variable unset?")
		}
		match, err := compile(given.Match)
		if err != nil {
			return nil, err
		}
		spec.checks = append(spec.checks, check{given.Command, match})
	}
	if criteria.Match != "" && len(spec.checks) == 0 {
		return nil, usage("--match needs a check")
	}
	if err := checkGlobs("--exclude", criteria.Exclude); err != nil {
		return nil, err
	}
	spec.match, err = compile(criteria.Match)
	return spec, err
}

func checkGlobs(flag string, globs []string) error {
	for _, glob := range globs {
		if !filepath.IsLocal(glob) {
			return usage("%s %q does not lie in the workspace", flag, glob).WithHint("write it from the workspace's root, as in tests/**")
		}
	}
	if err := snapshot.CheckGlobs(globs); err != nil {
		return usage("%s: %v", flag, err)
	}
	return nil
}

// lineMode makes ^ and $ hold at each line, as they do for grep.
const lineMode = "(?m)"

func compile(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, usage("cannot match %q: %v", pattern, err)
	}
	return regexp.Compile(lineMode + pattern)
}

func usage(format string, args ...any) *protocol.Error {
	return protocol.Errorf(protocol.ExitUsage, format, args...)
}
