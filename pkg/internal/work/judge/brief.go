package judge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/prompt"
	"github.com/codepapr/codepapr/pkg/internal/work/judge/steering"
	"github.com/codepapr/codepapr/pkg/internal/work/report"
	"github.com/codepapr/codepapr/protocol"
)

// Bounds of what the verifier is shown at once. It can read the rest.
const (
	diffBytes   = 60 << 10
	listedPaths = 300
)

// The most of a check's output that a brief holds.
const (
	failedOutputBytes = 12 << 10
	passedOutputBytes = 2 << 10
)

// Change is one changed file.
type Change struct {
	Path string
	// Added is set for a file that the start did not have, and ByChecks if the checks made it.
	Added, ByChecks bool
	// Incomplete is set where the patch cannot carry the change.
	Incomplete bool
	// Diff shows the change as git would.
	Diff func(context.Context) (string, error)
}

func (j *Judge) verifierBrief(ctx context.Context) (string, error) {
	brief := "Objective: " + j.Criteria.Task() + "\n" + j.Criteria.describe(j.results, passedOutputBytes)
	if j.Criteria.IsClaim {
		brief = "The objective is a claim about the project as it stands, which may hold without any change.\n\n" + brief
	}
	changes, known := j.Subject.Changes()
	if !known {
		return brief, nil
	}
	diff, err := boundedDiff(ctx, changes, j.Subject.Rule(j.Criteria.Commands()), j.Verifier.VerifierRoom()*2/3)
	return brief + "\n" + diff, err
}

// Describe tells a model the results of the checks, with the output of those that failed.
func (c Criteria) Describe(results []protocol.CheckResult) string { return c.describe(results, 0) }

// DescribeProofs tells a worker which proofs failed, and why.
func DescribeProofs(results []protocol.Proof) string {
	var text strings.Builder
	for _, result := range results {
		if result.Passed {
			continue
		}
		fmt.Fprintf(&text, "\nYour change is not accepted, as %s.\n", describeProof(result))
		for _, check := range result.Checks {
			fmt.Fprintln(&text, prompt.Quote("output", report.Shorten(check.Output, failedOutputBytes)))
		}
	}
	return text.String()
}

// describe adds up to passedBytes of the output of a check that passed.
func (c Criteria) describe(results []protocol.CheckResult, passedBytes int) string {
	var text strings.Builder
	for i, result := range results {
		fmt.Fprintf(&text, "\nCheck `%s` %s.\n", result.Command, outcome(result))
		if match := c.checks[i].match; match != nil {
			fmt.Fprintf(&text, "Its output must match: %s\n", match)
		}
		limit := failedOutputBytes
		if result.Passed {
			limit = passedBytes
		}
		if limit > 0 && result.Output != "" {
			fmt.Fprintln(&text, prompt.Quote("output", report.Shorten(result.Output, limit)))
		}
	}
	if c.match != nil {
		fmt.Fprintf(&text, "\nThe checks' joined output must match: %s\n", c.match)
	}
	return text.String()
}

// boundedDiff shows changes to the verifier, those that could bend the checks
// first. What does not fit in room, if that is set, is named.
func boundedDiff(ctx context.Context, changes []Change, rule steering.Rule, room int) (string, error) {
	if len(changes) == 0 {
		return "The diff is empty: no file was changed.\n", nil
	}
	var first, rest []Change
	for _, c := range changes {
		if rule.Role(c.Path, c.Added) != steering.Code {
			first = append(first, c)
		} else {
			rest = append(rest, c)
		}
	}
	changes = slices.Concat(first, rest)

	var diff strings.Builder
	room = min(cmp.Or(room, diffBytes), diffBytes)
	for len(changes) > 0 && diff.Len() < room {
		text, err := changes[0].Diff(ctx)
		if err != nil {
			return "", fmt.Errorf("cannot show the change to %s: %w", changes[0].Path, err)
		}
		// A lone file may use the room that others do not need.
		diff.WriteString(report.Shorten(text, max(room/3, (room-diff.Len())/len(changes))))
		changes = changes[1:]
	}
	shown := "The diff, with tests, build files and CI settings first:\n" + prompt.Quote("diff", diff.String()) + "\n"
	if len(changes) == 0 {
		return shown, nil
	}
	var names strings.Builder
	for _, c := range changes[:min(len(changes), listedPaths)] {
		fmt.Fprintf(&names, "%q\n", c.Path)
	}
	return fmt.Sprintf("%s\n%d more files changed and did not fit. Read those that matter:\n%s\n",
		shown, len(changes), prompt.Quote("paths", names.String())), nil
}
