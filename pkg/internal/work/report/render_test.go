package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"github.com/codepapr/codepapr/pkg/internal/testing/proptest"
	"github.com/codepapr/codepapr/protocol"
)

// outcomeWith has said in every place that holds the words of a user, a model or a command.
func outcomeWith(said string) Outcome {
	return Outcome{
		Kind: protocol.KindGoal, Objective: said, Commands: []string{said, said, said}, Took: time.Second,
		Record: protocol.GoalFinished{
			Closing: protocol.Closing{Status: protocol.StatusNotMet, ExitCode: 1, Message: said, Hint: said},
			Checks:  []protocol.CheckResult{{Command: said, Passed: true, Output: said}, {Command: said, Failure: said, Output: said}},
			Verdict: &protocol.Verdict{Reason: said}, Changed: []string{said, said},
			Text: said, Warnings: []string{said}, Diffstat: []protocol.FileStat{{Path: said, Added: 1}},
			Evidence: &protocol.Evidence{
				Version: said, Models: protocol.EvidenceModels{Worker: said, Verifier: said}, Base: said, Since: said, PatchSHA256: said,
				Doubts: []protocol.Doubt{{Kind: said, Message: said}},
				Proofs: []protocol.Proof{{Name: said, Message: said, Checks: []protocol.CheckResult{{Command: said, Output: said}}}},
				Tests:  &protocol.TestChanges{Fixed: []string{said}, Added: []string{said}, Lost: []string{said}},
			},
		},
	}
}

func hostileText(t *rapid.T) string {
	pieces := rapid.SampledFrom([]string{
		"`", "```", strings.Repeat("`", 300), "~~~", "\n", "\r", "\r\n", "\n\n", " ", "    ", "\t", "\\", "|", "# ", "- ", "**",
		"</details>", "<script>", "<!--", "]]>", "&amp;", `"`, "@someone", "#1", "![a](https://example.com/a)", "%s",
		"\x00", "\x1b[31m", "\x1b", "\x7f", "\u0085", "\u202e", "\uffff", "\xff", "é", strings.Repeat("word ", 40),
	})
	return "x" + strings.Join(rapid.SliceOfN(pieces, 0, 12).Draw(t, "pieces"), "")
}

func rendered(t rapid.TB, render func(*bytes.Buffer) error) []byte {
	var out bytes.Buffer
	if err := render(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func summaryOf(t rapid.TB, o Outcome) []byte {
	return rendered(t, func(out *bytes.Buffer) error { return writeSummary(out, o) })
}

func junitOf(t rapid.TB, o Outcome) (parsed testSuites) {
	if err := xml.Unmarshal(rendered(t, func(out *bytes.Buffer) error { return writeJUnit(out, o) }), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

// outline is all that a Markdown parser finds outside code.
func outline(source []byte) string {
	var found strings.Builder
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		fmt.Fprintf(&found, "(%s)", node.Kind())
		switch node := node.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			found.Write(node.Segment.Value(source))
		case *ast.HTMLBlock:
			found.Write(node.Lines().Value(source))
		}
		return ast.WalkContinue, nil
	})
	return found.String()
}

func TestTextStaysTextInMarkdown(t *testing.T) {
	want := outline(summaryOf(t, outcomeWith("x")))
	hidden := regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202e}]`)
	proptest.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		said := hostileText(t)
		for _, said := range []string{said, said[1:] + "x"} {
			page := summaryOf(t, outcomeWith(said))
			if got := outline(page); got != want || hidden.Match(page) {
				t.Fatalf("%s\ngot  %s\nwant %s", page, got, want)
			}
		}
	})
}

func TestTextStaysTextInXML(t *testing.T) {
	proptest.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		said := hostileText(t)
		cases := junitOf(t, outcomeWith(said)).Suite.Cases
		if len(cases) != 6 || cases[3].Failure.Type != protocol.ReasonUnproven || cases[0].Output != visible(said) || cases[1].Failure.Text != visible(said) || cases[0].Name == cases[1].Name {
			t.Fatalf("%+v", cases)
		}
	})
	const said, want = "\x1b[1;31m<a>\x1b[0m\x00\r\n]]>\xff\x1b", "<a>\\x00\n]]>\ufffd\\x1b"
	if got := junitOf(t, outcomeWith(said)).Suite.Cases[0].Output; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyAMetRunIsAllGreen(t *testing.T) {
	for _, status := range []string{
		protocol.StatusMet, protocol.StatusNotMet, protocol.StatusFailed, protocol.StatusExhausted, protocol.StatusCancelled, protocol.StatusInterrupted,
	} {
		o := Outcome{Kind: protocol.KindGoal, Commands: []string{"true"}}
		o.Record.Status, o.Record.Checks = status, []protocol.CheckResult{{Command: "true", Passed: true}}
		parsed, met := junitOf(t, o), status == protocol.StatusMet
		if parsed.Tests != 2 || (parsed.Failures+parsed.Errors == 0) != met || bytes.HasPrefix(summaryOf(t, o), []byte("## ✅")) != met {
			t.Errorf("%s: %+v\n%s", status, parsed, summaryOf(t, o))
		}
	}
}

func TestASummaryFitsInAComment(t *testing.T) {
	for _, piece := range []string{"\x00`é ", "`"} {
		o := outcomeWith(strings.Repeat(piece, 5000))
		record, evidence, many := &o.Record, o.Record.Evidence, slices.Repeat([]string{o.Objective}, 30)
		record.Checks, record.Changed, record.Warnings = slices.Repeat(record.Checks, 30), many, many
		evidence.Doubts, evidence.Proofs = slices.Repeat(evidence.Doubts, 30), slices.Repeat(evidence.Proofs, 30)
		evidence.Tests = &protocol.TestChanges{Fixed: many, Added: many, Lost: many}
		// GitHub counts characters.
		if page := summaryOf(t, o); utf8.RuneCount(page) > 65536 || !bytes.Contains(page, []byte("### Verdict")) {
			t.Errorf("the summary has %d characters", utf8.RuneCount(page))
		}
	}
}

func TestTheSummaryPutsDoubtsFirst(t *testing.T) {
	var headings []string
	for _, found := range regexp.MustCompile(`(?m)^### (.*)$`).FindAllSubmatch(summaryOf(t, outcomeWith("x")), -1) {
		headings = append(headings, string(found[1]))
	}
	const want = "Why, Doubts, Proofs, What the worker says, Changed files (2), Checks, Verdict, Warnings, Who judged what"
	if got := strings.Join(headings, ", "); got != want {
		t.Errorf("got %s", got)
	}
}

func TestDiffstat(t *testing.T) {
	const patch = `diff --git a/a b/c b/a b/c
--- a/a b/c
+++ b/a b/c
@@ -1,2 +1,3 @@
 diff --git a/x b/x
--- comment
+++ counter
+more
\ No newline at end of file
diff --git "a/\303\251" "b/\303\251"
deleted file mode 100644
@@ -1 +0,0 @@
-file
diff --git "a/\303\251" "b/\303\251"
new file mode 120000
+++ "b/\303\251"
@@ -0,0 +1 @@
+link
diff --git a/logo b/logo
GIT binary patch
literal 3
`
	want := []protocol.FileStat{{Path: "a b/c", Added: 2, Removed: 1}, {Path: "é", Added: 1, Removed: 1}, {Path: "logo", Binary: true}}
	for _, size := range []int{1, 7, len(patch)} {
		var stat Diffstat
		for piece := range slices.Chunk([]byte(patch), size) {
			_, _ = stat.Write(piece)
		}
		if !slices.Equal(stat.Files, want) {
			t.Errorf("in pieces of %d: %+v", size, stat.Files)
		}
	}
}
