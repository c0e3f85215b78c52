package turn

import (
	"context"
	"encoding/json"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
)

func (r *Run) secrets() shell.Secrets {
	return shell.Secrets{Pass: r.Settings.PassEnv, PassToChecks: r.Settings.CheckEnv, Keys: r.keys.Keys()}
}

func (r *Run) mask(text string) string { return r.secrets().MaskFileText(r.Caller.Env, text) }

// masking keeps the tools from showing a secret that a script left in a file.
func (r *Run) masking(offered []agent.Tool) []agent.Tool {
	for i, tool := range offered {
		offered[i].Run = func(ctx context.Context, input json.RawMessage) (agent.Result, error) {
			result, err := tool.Run(ctx, input)
			result.Text = r.mask(result.Text)
			return result, err
		}
	}
	return offered
}
