package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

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
		if len(cases) != 5 || cases[0].Output != visible(said) || cases[1].Failure.Text != visible(said) || cases[0].Name == cases[1].Name {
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
	o := outcomeWith(strings.Repeat("\x00`é ", 5000))
	for range 100 {
		o.Record.Checks = append(o.Record.Checks, o.Record.Checks[1])
		o.Record.Changed = append(o.Record.Changed, o.Objective)
	}
	if page := summaryOf(t, o); len(page) > 65536 || !bytes.Contains(page, []byte("### Verdict")) {
		t.Errorf("the summary has %d bytes", len(page))
	}
}
