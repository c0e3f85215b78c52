package tools

import (
	"context"
	_ "embed"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/protocol"
)

//go:embed verdict.md
var verdictDescription string

type verdictArgs struct {
	Met    bool   `json:"met"`
	Reason string `json:"reason"`
}

// Verdict returns the tool with which the verifier ends. It sets *verdict. If
// one reply calls it several times, the first "not met" is the verdict.
func Verdict(verdict **protocol.Verdict) Tool {
	s := spec{name: "verdict", description: verdictDescription, readOnly: true, alone: true, traits: Traits{KeepsInput: true}}
	return define(s, func(_ context.Context, args verdictArgs) (agent.Result, error) {
		if *verdict == nil || (*verdict).Met {
			*verdict = &protocol.Verdict{Met: args.Met, Reason: args.Reason}
		}
		return agent.Result{Text: "Verdict taken.", Final: true}, nil
	})
}
