package turn

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
)

// CheckShell returns a new shell for the user's checks. It must be closed.
func (r *Run) CheckShell() *shell.Shell { return r.newShell(true) }

// commandShell returns a new shell like the worker's. It must be closed.
func (r *Run) commandShell() *shell.Shell { return r.newShell(false) }

func (r *Run) newShell(checks bool) *shell.Shell {
	return shell.New(shell.Config{
		Root: cmp.Or(r.copyRoot, r.Root), Caller: r.Caller, SpillDir: r.spillDir(), Checks: checks, Policy: r.policy, Secrets: r.secrets(),
	})
}

func (r *Run) secrets() shell.Secrets {
	return shell.Secrets{Pass: r.Settings.PassEnv, PassToChecks: r.Settings.CheckEnv, Keys: r.Settings.Keys()}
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
