package tools

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/secret"
)

//go:embed write.md
var writeDescription string

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Write returns the tool that creates or replaces a file.
func Write(env *Env) Tool {
	s := spec{name: "write", description: writeDescription}
	s.traits = Traits{Writes: WritesClaimed, takesPaths: true, changed: pathArgument}
	return define(s, func(_ context.Context, args writeArgs) (agent.Result, error) {
		if args.Path == "" || strings.HasSuffix(args.Path, "/") {
			return agent.Result{}, fmt.Errorf("path %q does not name a file", args.Path)
		}
		lost := lostSecrets(env, args)
		if lost > 0 && strings.Contains(args.Content, secret.Mask) {
			return agent.Result{}, fmt.Errorf("%s was not written: %s stands for a secret in that file, which would be lost; use edit on the text around it",
				args.Path, secret.Mask)
		}
		if err := env.Files.Write(args.Path, args.Content); err != nil {
			return agent.Result{}, err
		}
		report := fmt.Sprintf("Wrote %d bytes to %s", len(args.Content), args.Path)
		if lost > 0 {
			report += "\n[the file held a secret, which is now gone; tell the user]"
		}
		return agent.Result{Text: report}, nil
	})
}

// lostSecrets counts the secrets of a file that a write would leave out.
func lostSecrets(env *Env, args writeArgs) (lost int) {
	const maxSearched = 32 << 20
	file, err := env.Files.Open(args.Path)
	if err != nil {
		return 0 // there is no such file, or the write fails too
	}
	defer func() { _ = file.Close() }()
	old, _ := io.ReadAll(io.LimitReader(file, maxSearched)) // what cannot be read was never shown
	for _, value := range env.Masker.Find(string(old)) {
		if !strings.Contains(args.Content, value) {
			lost++
		}
	}
	return lost
}
