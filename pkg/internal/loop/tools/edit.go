package tools

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/secret"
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
			report, err = args.apply(batch, env.Masker)
			return err
		})
		if err != nil {
			return agent.Result{}, err
		}
		return agent.Result{Text: report}, nil
	})
}

// apply makes the edit in batch, and says what it did.
func (e editArgs) apply(batch *workspace.Batch, masker *secret.Masker) (string, error) {
	draft, err := batch.Draft(e.Path)
	if err != nil {
		return "", err
	}
	done, err := replace(draft.Text, e.OldString, e.NewString, e.ReplaceAll)
	if err != nil {
		return "", fmt.Errorf("%s: %w", e.Path, e.explain(err, draft.Text, masker))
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

// explain restates the failure of an edit for a model that has seen the file masked.
func (e editArgs) explain(failure error, file string, masker *secret.Masker) error {
	seen := masker.Text(file)
	if seen == file {
		return failure
	}
	if _, err := replace(seen, e.OldString, e.NewString, e.ReplaceAll); err != nil {
		return err // it quotes no part of a secret
	}
	if !strings.Contains(e.OldString, secret.Mask) {
		return failure
	}
	return errors.New(secret.Mask + " in old_string stands for a secret, which the file has in its place; edit only the text before or after it")
}
