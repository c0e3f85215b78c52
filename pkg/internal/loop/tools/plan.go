package tools

import (
	"context"
	_ "embed"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
)

//go:embed plan.md
var planDescription string

type planArgs struct {
	Steps []string `json:"steps"`
}

// Plan returns the tool with which the planner ends. It sets *steps.
func Plan(steps *[]string) Tool {
	s := spec{name: "plan", description: planDescription, readOnly: true, alone: true, traits: Traits{KeepsInput: true}}
	return define(s, func(_ context.Context, args planArgs) (agent.Result, error) {
		*steps = args.Steps
		return agent.Result{Text: "Plan taken.", Final: true}, nil
	})
}
