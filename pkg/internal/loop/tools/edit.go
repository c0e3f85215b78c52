package tools

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/state/workspace"
)

//go:embed edit.md
var editDescription string

type editArgs struct {
	Path       string `json:"path"`
	OldString  string `json:"old_string"`
	NewString  string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all,omitempty"`
}

// Edit returns the tool that replaces a piece of a file.
func Edit(env *Env) Tool {
	s := spec{name: "edit", description: editDescription}
	s.traits = Traits{Writes: WritesClaimed, takesPaths: true, changed: pathArgument}
	return define(s, func(_ context.Context, args editArgs) (agent.Result, error) {
		var report string
		err := env.Files.Update(func(batch *workspace.Batch) (err error) {
			report, err = args.apply(batch)
			return err
		})
		if err != nil {
			return agent.Result{}, err
		}
		return agent.Result{Text: report}, nil
	})
}

// apply makes the edit in batch, and says what it did.
func (e editArgs) apply(batch *workspace.Batch) (string, error) {
	draft, err := batch.Draft(e.Path)
	if err != nil {
		return "", err
	}
	done, err := replace(draft.Text, e.OldString, e.NewString, e.ReplaceAll)
	if err != nil {
		return "", fmt.Errorf("%s: %w", e.Path, err)
	}
	draft.Text = done.text
	report := fmt.Sprintf("Edited %s at line %d", e.Path, done.line)
	if done.count > 1 {
		report = fmt.Sprintf("Edited %s in %d places", e.Path, done.count)
	}
	if done.loose {
		report += " (old_string differed in white space; the file's indentation was kept)"
	}
	return report, nil
}
