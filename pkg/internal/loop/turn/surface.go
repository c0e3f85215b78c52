package turn

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/loop/compact"
	"github.com/codepapr/codepapr/pkg/internal/loop/prompt"
	"github.com/codepapr/codepapr/pkg/internal/state/workspace"
)

const maxGuideBytes = 32 << 10

// frame is what this run's worker brings to a session.
func (r *Run) frame(ctx context.Context, offered []agent.Tool) compact.Frame {
	_, system := r.lead()
	return compact.Frame{
		Prefix: compact.Prefix{System: system, Tools: specsOf(offered)}, Model: r.worker.Name, Window: r.worker.Window,
		Settings:  fmt.Sprintf("%q %q %q %t", r.Tree.Caller.Dir, r.Settings.Mode, r.Settings.System, r.Settings.NoMemory),
		Bootstrap: func() (string, error) { return r.bootstrap(ctx) },
	}
}

func (r *Run) bootstrap(ctx context.Context) (_ string, err error) {
	if r.blind() {
		return validText("\n" + r.Settings.System), nil
	}
	b := prompt.Bootstrap{Root: r.Root, Dir: r.Tree.Caller.Dir, Mode: r.Settings.Mode, Guides: r.guides(ctx), Persona: r.Settings.System}
	b.Skills, b.Agents = r.workerIndexes(ctx)
	b.Remembered, err = r.remembered()
	return validText(b.String()), err
}

// guides reads the AGENTS.md files from the root down to the caller's folder.
func (r *Run) guides(ctx context.Context) []prompt.Guide {
	folders := []string{".", locate.FolderName}
	if below, err := r.Tree.Files.Resolve(""); err == nil && below != "." {
		names := strings.Split(below, "/")
		for depth := range names {
			folders = append(folders, path.Join(names[:depth+1]...))
		}
	}
	var guides []prompt.Guide
	for _, folder := range folders {
		name := path.Join(folder, "AGENTS.md")
		excerpt, err := r.Tree.Files.Read(ctx, filepath.Join(r.Root, name), workspace.Range{MaxBytes: maxGuideBytes})
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			r.Stream.Warn(fmt.Sprintf("skipped %s: %v", name, err))
		case excerpt.More || excerpt.Cut:
			r.Stream.Warn(fmt.Sprintf("only the first %d KiB of %s are used", maxGuideBytes>>10, name))
		}
		if text := strings.TrimSpace(strings.ReplaceAll(excerpt.Text, "\r\n", "\n")); text != "" {
			guides = append(guides, prompt.Guide{Path: name, Text: text})
		}
	}
	return guides
}
