package goal

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
	"github.com/codepapr/codepapr/pkg/internal/work/report"
	"github.com/codepapr/codepapr/protocol"
)

// runChecks runs every check, in a shell that nothing else has used, and
// reports whether all passed.
func (j *Job) runChecks(ctx context.Context) (passed bool, err error) {
	if len(j.Spec.checks) == 0 {
		return true, nil
	}
	j.enter(protocol.PhaseCheck)
	checks := cmp.Or(j.copy, j.Run.Tree).CheckShell()
	defer checks.Close()
	joined := newMatcher(j.Spec.match)
	defer joined.close()

	var results []protocol.CheckResult
	for i, c := range j.Spec.checks {
		result, err := j.guarded(ctx, func() (protocol.CheckResult, error) { return j.runCheck(ctx, checks, c, joined) })
		if err != nil {
			return false, err
		}
		if i == len(j.Spec.checks)-1 && result.Passed && len(failed(results)) == 0 {
			result.Failure = joined.failure()
			result.Passed = result.Failure == ""
		}
		if !result.Passed {
			result.Withheld = checks.Withheld()
		}
		results = append(results, result)
		j.Run.Stream.Publish(protocol.CheckFinished{GoalID: j.ID, Iteration: j.iteration, CheckResult: result})
	}
	j.results = results
	return len(failed(results)) == 0, nil
}

func (j *Job) guarded(ctx context.Context, check func() (protocol.CheckResult, error)) (result protocol.CheckResult, err error) {
	if j.guard == nil {
		return check()
	}
	failure, err := j.guard(ctx, func() (err error) {
		result, err = check()
		return err
	})
	if failure != "" {
		result.Passed, result.Failure = false, failure
	}
	return result, err
}

func (j *Job) runCheck(ctx context.Context, checks *shell.Shell, c check, joined io.Writer) (protocol.CheckResult, error) {
	own := newMatcher(c.match)
	defer own.close()
	started := time.Now()
	ran, err := checks.Run(ctx, shell.Command{Script: c.command, Timeout: j.Spec.checkTimeout, Watch: io.MultiWriter(own, joined)})
	if err != nil {
		return protocol.CheckResult{}, fmt.Errorf("cannot run the check %q: %w", report.Shorten(c.command, 200), err)
	}
	if ran.Output != "" && !strings.HasSuffix(ran.Output, "\n") {
		_, _ = io.WriteString(joined, "\n") // a matcher's writes do not fail
	}
	result := protocol.CheckResult{
		Command: c.command, ExitCode: ran.ExitCode, Output: ran.Output, DurationMs: time.Since(started).Milliseconds(),
	}
	if ran.TimedOut {
		result.Failure = fmt.Sprintf("timed out after %v", j.Spec.checkTimeout)
	} else if ran.ExitCode == 0 {
		result.Failure = own.failure()
	}
	result.Passed = result.ExitCode == 0 && result.Failure == ""
	return result, nil
}

func failed(results []protocol.CheckResult) []protocol.CheckResult {
	return slices.DeleteFunc(slices.Clone(results), func(result protocol.CheckResult) bool { return result.Passed })
}

// outcome says in a few words how a check ended.
func outcome(result protocol.CheckResult) string {
	switch {
	case result.Passed:
		return "passed"
	case result.Failure != "":
		return "failed: " + result.Failure
	}
	return fmt.Sprintf("failed with exit code %d", result.ExitCode)
}
