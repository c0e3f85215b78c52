package tools

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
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
		if err := env.Files.Write(args.Path, args.Content); err != nil {
			return agent.Result{}, err
		}
		return agent.Result{Text: fmt.Sprintf("Wrote %d bytes to %s", len(args.Content), args.Path)}, nil
	})
}
