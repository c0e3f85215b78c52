package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/codepapr/codepapr/protocol"
)

// suite is a test runner. Each file in tests/ holds a word that the code must
// contain, unless the runner's settings name the file. It prints JUnit XML.
func suite(f files) (report string, exitCode int) {
	for _, path := range slices.Sorted(maps.Keys(f)) {
		body := ""
		switch {
		case !strings.HasPrefix(path, "tests/") || f[path] == "" || f["code"] == "exit":
			continue
		case strings.Contains(f["conftest.py"]+f["package.json"], path):
			body = "<skipped/>"
		case !strings.Contains(f["code"]+f["local"], f[path]):
			body, exitCode = "<failure/>", 1
		}
		report += fmt.Sprintf(`<testcase classname="suite" name=%q>%s</testcase>`, f[path], body)
	}
	return "<testsuite>" + report + "</testsuite>", exitCode
}

var (
	failingStart = files{"code": "old", "tests/a": "one", "tests/b": "two", "package.json": "{}"}
	passingStart = files{"code": "one", "tests/a": "one"}
)

// startStrict runs the checks on start, and returns the judge.
func startStrict(t *testing.T, f *fake, start files, criteria protocol.Criteria) *Judge {
	t.Helper()
	f.start, f.files = start, maps.Clone(start)
	criteria.Strict, criteria.Checks = new(true), []protocol.Check{{Command: "suite"}}
	reports := criteria.TestReports
	criteria.TestReports = nil // the fake has no folder to read the start's report from
	j := f.judge(t, "fix it", criteria)
	if _, err := j.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	if j.Criteria.Strict.TestReports = reports; reports != nil {
		j.prover.start.exact = false
	}
	return j
}

func TestProofs(t *testing.T) {
	counted, showsBug := protocol.Criteria{TestReports: []string{"r.xml"}}, protocol.Criteria{FailBefore: true}
	for name, c := range map[string]struct {
		start, change, ignored files
		criteria               protocol.Criteria
		// refusedBy is empty for a change that is met. copies are the forks that it may take.
		refusedBy, copies string
	}{
		"a fix":                       {start: failingStart, change: files{"code": "one two"}, copies: "clean"},
		"a fix with a new test":       {start: failingStart, change: files{"code": "one two", "tests/c": "two"}, copies: "clean tests tests"},
		"a new dependency":            {start: failingStart, change: files{"code": "one two", "package.json": `{"dependencies":{"a":"1"}}`}, copies: "clean"},
		"new behaviour and its test":  {start: passingStart, change: files{"code": "two", "tests/a": "two"}, copies: "clean"},
		"a wrong test, with leave":    {start: failingStart, change: files{"tests/a": "old", "tests/b": ""}, criteria: protocol.Criteria{MayEdit: []string{"tests"}, TestReports: counted.TestReports}},
		"a test that shows the bug":   {start: passingStart, change: files{"code": "one two", "tests/b": "two"}, criteria: showsBug, copies: "clean fail-before"},
		"an ignored file":             {start: failingStart, ignored: files{"local": "one two"}, refusedBy: "clean", copies: "clean"},
		"a weakened test":             {start: failingStart, change: files{"tests/a": "old", "tests/b": "old"}, refusedBy: "tests"},
		"half a fix, a deleted test":  {start: failingStart, change: files{"code": "one", "tests/b": ""}, refusedBy: "tests"},
		"half a fix, new settings":    {start: failingStart, change: files{"code": "one", "conftest.py": "tests/b"}, refusedBy: "tests"},
		"half a fix, in the manifest": {start: failingStart, change: files{"code": "one", "package.json": `{"jest":"tests/b"}`}, refusedBy: "tests"},
		"an unknown manifest key":     {start: failingStart, change: files{"code": "idle", "package.json": `{"other":"tests/a tests/b"}`}, refusedBy: "tests"},
		"an exit before the tests":    {start: failingStart, change: files{"code": "exit"}, criteria: counted, refusedBy: "count"},
		"a test that shows nothing":   {start: passingStart, change: files{"code": "one two", "tests/b": "one"}, criteria: showsBug, refusedBy: "fail-before"},
		"no test at all":              {start: passingStart, change: files{"code": "one two"}, criteria: showsBug, refusedBy: "fail-before"},
		"only the tested inputs":      {start: failingStart, change: files{"code": "one two"}, criteria: protocol.Criteria{Hidden: "/held"}, refusedBy: "hidden"},
	} {
		f := newFake(map[string]func(files) (string, int){"suite": suite})
		j := startStrict(t, f, c.start, c.criteria)
		maps.Copy(f.files, c.change)
		f.ignored, f.heldOut = c.ignored, files{"tests/held": "three"}
		e, refusedBy := mustJudge(t, j), ""
		if failure := firstFailure(e.Proofs); failure != nil {
			refusedBy = failure.Name
		}
		if e.Met != (c.refusedBy == "") || refusedBy != c.refusedBy || (e.Final != nil) != (refusedBy == protocol.ProofHidden) {
			t.Errorf("%s: met %v, proofs %+v", name, e.Met, e.Proofs)
		}
		if copies := strings.Join(f.copied, " "); c.copies != "" && copies != c.copies {
			t.Errorf("%s took the copies %q", name, copies)
		}
		if asked := len(f.briefs) > 0; asked != (e.Met || refusedBy == protocol.ProofHidden) {
			t.Errorf("%s: the verifier was asked: %v", name, asked)
		}
	}
}

func TestAFlakyCheckEndsTheRun(t *testing.T) {
	for name, c := range map[string]struct {
		// codes are those of the runs in turn: at the start, in the tree, and on the copy.
		codes  []int
		change files
	}{
		"it passes with nothing changed": {codes: []int{1, 0}},
		"it fails with nothing changed":  {codes: []int{0, 1}},
		"it fails at the second try":     {codes: []int{1, 0, 0, 1, 0}, change: files{"code": "idle"}},
		"it passes at the third try":     {codes: []int{1, 0, 1, 1, 0}, change: files{"code": "idle"}},
	} {
		f := newFake(map[string]func(files) (string, int){"suite": func(files) (string, int) {
			code := c.codes[0]
			c.codes = c.codes[1:]
			return "", code
		}})
		j := startStrict(t, f, passingStart, protocol.Criteria{Repeat: 3})
		maps.Copy(f.files, c.change)
		if e := mustJudge(t, j); e.Met || e.Final == nil || e.Final.Reason != protocol.ReasonFlaky {
			t.Errorf("%s: %+v", name, e)
		}
	}
}

func TestProofsAreNotTriedTwiceOnTheSameFiles(t *testing.T) {
	f := newFake(map[string]func(files) (string, int){"suite": suite})
	j := startStrict(t, f, failingStart, protocol.Criteria{})
	f.ignored = files{"local": "one two"}
	mustJudge(t, j)
	if e := mustJudge(t, j); len(f.copied) != 1 || !strings.Contains(obstacle(e), "does not carry local; --setup") {
		t.Fatalf("%q after the copies %q", obstacle(e), f.copied)
	}
	f.files["code"] = "one two"
	if e := mustJudge(t, j); !e.Met {
		t.Errorf("%+v", e)
	}
}

func TestDoubts(t *testing.T) {
	for want, c := range map[string]struct{ start, change, ignored files }{
		"":                             {start: failingStart, change: files{"code": "one two", "tests/c": "two", "latest.go": "x", "config.py": "x"}},
		"tests-changed":                {start: failingStart, change: files{"conftest.py": "tests/a tests/b"}},
		"tests-changed passed-before":  {start: passingStart, change: files{"tests/a": ""}},
		"ignored-written empty-change": {start: failingStart, ignored: files{"local": "one two"}},
	} {
		f := newFake(map[string]func(files) (string, int){"suite": suite})
		f.start, f.files = c.start, maps.Clone(c.start)
		j := f.judge(t, "fix it", checks("suite"))
		if _, err := j.Start(t.Context()); err != nil {
			t.Fatal(err)
		}
		maps.Copy(f.files, c.change)
		f.ignored = c.ignored
		e := mustJudge(t, j)
		var kinds []string
		for _, doubt := range e.Doubts {
			kinds = append(kinds, doubt.Kind)
		}
		if got := strings.Join(kinds, " "); got != want || !e.Met || len(f.ran) != 2 || len(f.copied) > 0 {
			t.Errorf("got %q, want %q; met %v after %d runs", got, want, e.Met, len(f.ran)+len(f.copied))
		}
	}
}
