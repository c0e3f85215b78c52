package tools

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
)

// TaskName is the name of the tool that runs a subagent.
const TaskName = "task"

//go:embed task.md
var taskDescription string

// Subagents are those to which one agent can hand work.
type Subagents interface {
	// Run returns the answer of the subagent called name.
	Run(ctx context.Context, name, prompt string) (agent.Result, error)
	// OnlyReads reports whether that subagent may work beside other calls.
	OnlyReads(name string) bool
}

type taskArgs struct {
	Agent  string `json:"agent"`
	Prompt string `json:"prompt"`
}

// Task returns the tool that runs a subagent. It counts as read-only: whatever
// changes is changed by a call of the subagent, under the rules for that tool.
func Task(env *Env) Tool {
	s := spec{name: TaskName, description: taskDescription, readOnly: true}
	s.traits = Traits{Delegates: true}
	tool := define(s, func(ctx context.Context, args taskArgs) (agent.Result, error) {
		if strings.TrimSpace(args.Prompt) == "" {
			return agent.Result{}, errors.New("prompt is empty")
		}
		result, err := env.Subagents.Run(ctx, args.Agent, args.Prompt)
		if cut := "\n[the answer was cut here]"; len(result.Text) > maxOutput {
			result.Text = strings.ToValidUTF8(result.Text[:maxOutput-len(cut)], "") + cut
		}
		return result, err
	})
	tool.Alone = func(input json.RawMessage) bool {
		var args taskArgs
		return json.Unmarshal(input, &args) != nil || !env.Subagents.OnlyReads(args.Agent)
	}
	return tool
}
