package main

import (
	"slices"
	"testing"

	"github.com/codepapr/codepapr/protocol"
)

func TestGoalSpellings(t *testing.T) {
	type checks = []protocol.Check
	for _, c := range []struct {
		prompt    prompt
		flagged   checks
		objective string
		want      checks
	}{
		{prompt{typed: `/goal fix auth | exec:npm run lint && exec:npm test match:"\d+ passed"`}, nil,
			"fix auth", checks{{Command: "npm run lint"}, {Command: "npm test", Match: `\d+ passed`}}},
		{prompt{typed: `a | b && c|exec: make && make test | tee log | exec:x match:"say \"hi\""`}, nil,
			"a | b && c", checks{{Command: "make && make test | tee log"}, {Command: "x", Match: `say \"hi\"`}}},
		{prompt{typed: `/goal exec:grep match:"x" file`}, nil, "", checks{{Command: `grep match:"x" file`}}},
		{prompt{typed: "/goals of exec:"}, nil, "/goals of exec:", nil},
		{prompt{typed: "x | exec:a"}, checks{{Command: "b"}}, "x | exec:a", checks{{Command: "b"}}},
		{prompt{literal: "/goal x | exec:a"}, nil, "/goal x | exec:a", nil},
		{prompt{typed: "fix | exec:a", literal: "&& exec:b"}, nil, "fix && exec:b", checks{{Command: "a"}}},
		{prompt{dash: true}, nil, "piped | exec:a", nil},
	} {
		var o goalOptions
		o.goal.Checks = c.flagged
		got, err := goalParams(testProcess(t, "\uFEFFpiped | exec:a\r\n"), &o, c.prompt)
		if err != nil || got.Objective != c.objective || !slices.Equal(got.Checks, c.want) {
			t.Errorf("%+v: got %q, %q, %v", c.prompt, got.Objective, got.Checks, err)
		}
	}
}

func TestMisspelledGoals(t *testing.T) {
	for _, spelled := range []string{"x | exec:", "x | exec:a && exec: ", `x | exec:match:"a"`, `x | exec:a match:"b`, "x | exec:a || exec:b"} {
		if _, _, err := protocol.ParseInlineChecks(spelled); err == nil || asFailure(err).ExitCode != protocol.ExitUsage {
			t.Errorf("%q: got %v", spelled, err)
		}
	}
}
