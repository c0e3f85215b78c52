package judge

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/codepapr/codepapr/protocol"
)

var someChecks = map[string]func(files) (string, int){
	"pass":   func(files) (string, int) { return "3 passed", 0 },
	"fail":   func(files) (string, int) { return "it broke", 1 },
	"append": func(f files) (string, int) { f["log"] += "x"; return "", 0 },
	"format": func(f files) (string, int) { f["code"] = "formatted"; return "", 0 },
	"unspoilt": func(f files) (string, int) {
		return "", len(f["spoiler"])
	},
}

func obstacle(e Evidence) string {
	_, line := e.Obstacle()
	return line
}

func mustJudge(t *testing.T, j *Judge) Evidence {
	t.Helper()
	evidence, err := j.Judge(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return evidence
}

func TestMetNeedsTheChecksAndThenTheVerifier(t *testing.T) {
	f := newFake(someChecks)
	f.files["code"] = "new"
	e := mustJudge(t, f.judge(t, "do it", checks("pass")))
	if !e.Met || e.Verdict == nil || !slices.Equal(f.phases, []string{protocol.PhaseCheck, protocol.PhaseVerify}) {
		t.Errorf("evidence %+v after %v", e, f.phases)
	}
	for _, want := range []string{"do it", "3 passed", "code: new"} {
		if !strings.Contains(f.briefs[0], want) {
			t.Errorf("the brief lacks %q:\n%s", want, f.briefs[0])
		}
	}
}

func TestAFailedCheckStopsNoOtherAndAsksNoVerifier(t *testing.T) {
	f := newFake(someChecks)
	e := mustJudge(t, f.judge(t, "do it", checks("fail", "pass")))
	if e.Met || len(e.Checks) != 2 || len(f.briefs) > 0 || obstacle(e) != `the check "fail" failed with exit code 1` {
		t.Errorf("evidence %+v, briefs %q", e, f.briefs)
	}
}

func TestMatchSeesTheJoinedOutput(t *testing.T) {
	for match, want := range map[string]bool{`passed\n3`: true, `^3 passed$`: true, `4 passed`: false} {
		criteria := checks("pass", "pass")
		criteria.Match = match
		if e := mustJudge(t, newFake(someChecks).judge(t, "", criteria)); e.Met != want {
			t.Errorf("%s: %+v", match, e)
		}
	}
}

func TestAGuardFailsACheckThatPassed(t *testing.T) {
	f := newFake(someChecks)
	f.guard = func(_ context.Context, check func() error) (string, error) { return "it was tampered with", check() }
	if e := mustJudge(t, f.judge(t, "", checks("pass"))); e.Met || !strings.HasSuffix(obstacle(e), "it was tampered with") {
		t.Errorf("%+v", e)
	}
}

func TestTheVerifierIsAskedOnceAboutEachTree(t *testing.T) {
	f := newFake(someChecks)
	f.verify = func(f files) bool { return f["code"] == "right" }
	j := f.judge(t, "do it", checks("pass"))
	mustJudge(t, j)
	if e := mustJudge(t, j); e.Met || len(f.briefs) != 1 || obstacle(e) != "the verifier said no: Because" {
		t.Fatalf("%+v after %d requests", e, len(f.briefs))
	}
	f.files["code"] = "right"
	if err := f.Look(t.Context()); err != nil || j.Evidence().Verdict != nil {
		t.Errorf("the verdict outlived its tree: %v", err)
	}
	if e := mustJudge(t, j); !e.Met || len(f.briefs) != 2 {
		t.Errorf("%+v after %d requests", e, len(f.briefs))
	}
}

func TestATreeThatChangesIsJudgedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		check   string
		tracked []string
		runs    int
		met     bool
	}{
		"formatted once":         {check: "format", tracked: []string{"code"}, runs: 2, met: true},
		"a byproduct":            {check: "append", runs: 2, met: true},
		"a tracked file changes": {check: "append", tracked: []string{"log"}, runs: maxPasses},
	} {
		f := newFake(someChecks)
		f.tracked = c.tracked
		e := mustJudge(t, f.judge(t, "do it", checks(c.check)))
		if e.Met != c.met || len(f.ran) != c.runs || !c.met && (e.Final == nil || !strings.HasPrefix(e.Final.Message, "log kept changing")) {
			t.Errorf("%s: %+v after %d runs", name, e, len(f.ran))
		}
	}
}

func TestAWriteDuringTheVerdictVoidsIt(t *testing.T) {
	f := newFake(someChecks)
	f.verify = func(f files) bool { f["spoiler"] = "x"; return true }
	if e := mustJudge(t, f.judge(t, "do it", checks("unspoilt"))); e.Met || e.Verdict != nil || e.ChecksPassed() {
		t.Errorf("%+v", e)
	}
}

func TestBadCriteriaAreRefused(t *testing.T) {
	for want, given := range map[string]protocol.Criteria{
		"a check is empty":              checks(" "),
		"--match needs a check":         {Match: "x"},
		"cannot match":                  {Checks: []protocol.Check{{Command: "pass", Match: "("}}},
		"does not lie in the workspace": {Exclude: []string{"../x"}},
		"not a valid glob":              {Exclude: []string{"["}},
	} {
		if _, err := NewCriteria("", given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
