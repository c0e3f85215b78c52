package goal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/prompt"
	"github.com/codepapr/codepapr/pkg/internal/work/report"
)

// The most of a check's output that a brief holds.
const (
	failedOutputBytes = 12 << 10
	passedOutputBytes = 2 << 10
)

func (j *Job) objective() string {
	return cmp.Or(j.Spec.Objective, "Make the checks pass, by mending the cause of their failure.")
}

func (j *Job) plannerBrief() string {
	return "Objective: " + j.objective() + "\n" + j.checkReport(0)
}

func (p *pursuit) firstBrief(resumed bool) string {
	var brief strings.Builder
	if resumed {
		brief.WriteString("Your work on this was stopped, and goes on now. Files may have changed since: look before you repeat anything.\n\n")
	}
	fmt.Fprintf(&brief, "Objective: %s\n\n%s\n", p.objective(), p.rules())
	if len(p.Spec.protect) > 0 {
		fmt.Fprintf(&brief, "Files that match %q are protected: your changes to them, and new ones, are undone before the checks.\n", p.Spec.protect)
	}
	brief.WriteString(p.feedback())
	if len(p.Progress.Plan) > 0 {
		brief.WriteString("\nA plan, to follow as far as it proves right:\n")
		for i, step := range p.Progress.Plan {
			fmt.Fprintf(&brief, "%d. %s\n", i+1, step)
		}
	}
	return brief.String()
}

func (j *Job) rules() string {
	switch {
	case !j.Spec.Verifier:
		return "When you end your turn, the checks are run. All must pass."
	case len(j.Spec.checks) == 0:
		return "When you end your turn, a reviewer judges your diff."
	}
	return "When you end your turn, the checks are run, and a reviewer judges your diff. All must agree."
}

func (p *pursuit) nextBrief() string {
	brief := "The objective is not met yet: " + p.objective() + "\n"
	if p.Progress.Idle > 0 {
		brief += "\nYour last turn left every file as it was. Use the tools to make the change.\n"
	}
	return brief + p.feedback()
}

// feedback tells the worker how the tree was judged.
func (p *pursuit) feedback() string {
	var feedback string
	if undone := slices.Compact(slices.Sorted(slices.Values(p.undone))); len(undone) > 0 {
		feedback = "\nThese files are protected, and were put back as they were: " + listed(undone) + "\n"
	}
	feedback += p.checkReport(0)
	if p.verdict != nil {
		feedback += "\nThe reviewer said no:\n" + prompt.Quote("review", p.verdict.Reason) + "\n"
	}
	return feedback
}

func (j *Job) verifierBrief(changes []change) (string, error) {
	diff, err := boundedDiff(changes, j.Run.VerifierRoom()*2/3)
	return "Objective: " + j.objective() + "\n" + j.checkReport(passedOutputBytes) + "\n" + diff, err
}

// checkReport gives the latest results, with up to passedBytes of the output
// of a check that passed.
func (j *Job) checkReport(passedBytes int) string {
	var text strings.Builder
	for i, result := range j.results {
		fmt.Fprintf(&text, "\nCheck `%s` %s.\n", result.Command, outcome(result))
		if match := j.Spec.checks[i].match; match != nil {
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
	if j.Spec.match != nil {
		fmt.Fprintf(&text, "\nThe checks' joined output must match: %s\n", j.Spec.match)
	}
	return text.String()
}
