package report

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/codepapr/codepapr/protocol"
)

// Bounds that keep a summary within the 65,536 characters of a comment on GitHub.
const (
	proseBytes  = 3 << 10
	outputBytes = 16 << 10 // shared by the checks that failed
	listBytes   = 10 << 10
	itemBytes   = 300
)

// writeSummary puts every text that is not ours in a code span or block, where
// neither markup nor a mention means anything.
func writeSummary(w io.Writer, o Outcome) error {
	var page markdown
	page.paragraph("## %s", headline(o))
	page.prose(o.Objective)
	if record := o.Record; !o.met() {
		page.paragraph("### Why\n\nExit code %d.", record.ExitCode)
		page.prose(strings.TrimSpace(record.Message + "\n" + record.Hint))
	}
	page.checks(o)
	page.changes(o.Record)
	if verdict := o.Record.Verdict; verdict != nil {
		answer := "no"
		if verdict.Met {
			answer = "yes"
		}
		page.paragraph("### Verdict\n\nThe verifier said **%s**.", answer)
		page.prose(verdict.Reason)
	} else if o.met() {
		page.paragraph("### Verdict\n\nNone was asked for: the checks alone decided.")
	}
	page.paragraph("---\n\n%s", spent(o))
	_, err := io.WriteString(w, strings.TrimSuffix(page.String(), "\n"))
	return err
}

func headline(o Outcome) string {
	subject := "Goal"
	if o.Kind == protocol.KindVerify {
		subject = "Verification"
	}
	switch record := o.Record; {
	case record.Reason == protocol.ReasonAlreadyMet:
		return "✅ Goal already met"
	case o.met() && o.Kind == protocol.KindVerify:
		return "✅ Verified"
	case o.met():
		return "✅ Goal met"
	case record.Status == protocol.StatusNotMet && o.Kind == protocol.KindVerify:
		return "❌ Not verified"
	case record.Status == protocol.StatusNotMet:
		return "❌ Goal not met"
	case record.Reason == protocol.ReasonTimeout:
		return "❌ " + subject + " timed out"
	case record.Status == protocol.StatusExhausted:
		return "❌ " + subject + " stopped by a budget"
	default:
		return "❌ " + subject + " " + record.Status
	}
}

func (m *markdown) checks(o Outcome) {
	var items []string
	var failed []protocol.CheckResult
	for _, check := range o.Record.Checks {
		took := rounded(time.Duration(check.DurationMs) * time.Millisecond)
		if check.Passed {
			items = append(items, fmt.Sprintf("✅ %s passed in %v", code(check.Command), took))
			continue
		}
		items = append(items, fmt.Sprintf("❌ %s failed in %v: %s", code(check.Command), took, code(failure(check))))
		if strings.TrimSpace(check.Output) != "" && len(failed) < 8 {
			failed = append(failed, check)
		}
	}
	for _, command := range o.unrun() {
		items = append(items, "⚪ "+code(command)+" has no result")
	}
	if len(items) == 0 {
		return
	}
	m.paragraph("### Checks")
	m.list(items)
	for _, check := range failed {
		m.paragraph("<details><summary>Output of a failed check</summary>")
		m.block("$ " + oneLine(check.Command, itemBytes) + "\n" + Shorten(visible(check.Output), outputBytes/len(failed)))
		m.paragraph("</details>")
	}
}

func (m *markdown) changes(record protocol.GoalFinished) {
	if len(record.Changed) == 0 {
		m.paragraph("### Changed files\n\nNone.")
		return
	}
	m.paragraph("### Changed files (%d)", len(record.Changed))
	items := make([]string, len(record.Changed))
	for i, path := range record.Changed {
		items[i] = code(path)
	}
	m.list(items)
}

func spent(o Outcome) string {
	parts := []string{"codepapr " + o.Kind}
	if o.Record.Iterations > 0 {
		parts = append(parts, count(o.Record.Iterations, "iteration"))
	}
	parts = append(parts, rounded(o.Took).String())
	usage := o.Record.Usage
	if usage.InputTokens+usage.OutputTokens == 0 {
		return strings.Join(append(parts, "no tokens"), " · ")
	}
	cost := "cost unknown"
	if usage.CostUSD != nil {
		cost = fmt.Sprintf("$%.4f", *usage.CostUSD)
	}
	tokens := fmt.Sprintf("%d tokens in (%d cached), %d out", usage.InputTokens, usage.CachedTokens, usage.OutputTokens)
	return strings.Join(append(parts, tokens, cost), " · ")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func rounded(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(100 * time.Millisecond)
}
