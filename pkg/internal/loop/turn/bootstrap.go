package turn

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/config"
	"github.com/codepapr/codepapr/pkg/internal/locate"
	"github.com/codepapr/codepapr/pkg/internal/loop/library"
	"github.com/codepapr/codepapr/pkg/internal/loop/prompt"
	"github.com/codepapr/codepapr/pkg/internal/loop/subagent"
	"github.com/codepapr/codepapr/pkg/internal/loop/tools"
	"github.com/codepapr/codepapr/pkg/internal/loop/toolset"
	"github.com/codepapr/codepapr/pkg/internal/state/workspace"
	"github.com/codepapr/codepapr/pkg/internal/tree"
)

const maxGuideBytes = 32 << 10

// newBootstrap returns what the worker, its subagents and the planner are all told of t.
func newBootstrap(ctx context.Context, t *tree.Tree, settings *config.Settings, warn func(string)) prompt.Bootstrap {
	return prompt.Bootstrap{Root: t.Root, Dir: t.Caller.Dir, Guides: guides(ctx, t, warn), Persona: settings.System}
}

// guides reads the AGENTS.md files from the root down to the caller's folder.
func guides(ctx context.Context, t *tree.Tree, warn func(string)) []prompt.Guide {
	folders := []string{".", locate.FolderName}
	if below, err := t.Files.Resolve(""); err == nil && below != "." {
		names := strings.Split(below, "/")
		for depth := range names {
			folders = append(folders, path.Join(names[:depth+1]...))
		}
	}
	var guides []prompt.Guide
	for _, folder := range folders {
		name := path.Join(folder, "AGENTS.md")
		excerpt, err := t.Files.Read(ctx, filepath.Join(t.Root, name), workspace.Range{MaxBytes: maxGuideBytes})
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			warn(fmt.Sprintf("skipped %s: %v", name, err))
		case excerpt.More || excerpt.Cut:
			warn(fmt.Sprintf("only the first %d KiB of %s are used", maxGuideBytes>>10, name))
		}
		if text := strings.TrimSpace(strings.ReplaceAll(excerpt.Text, "\r\n", "\n")); text != "" {
			guides = append(guides, prompt.Guide{Path: name, Text: text})
		}
	}
	return guides
}

// addIndexes lists the skills and the user's subagents in b, if offered has the
// tool that uses them. It returns the problems of those that it left out.
func addIndexes(ctx context.Context, b *prompt.Bootstrap, t *tree.Tree, offered toolset.Set) (problems []error) {
	if offered.Has(tools.SkillName) {
		entries, skipped := library.Library{Files: t.Files}.All(ctx, library.Skills)
		b.Skills, problems = library.Index(entries), skipped
	}
	if offered.Has(tools.TaskName) {
		entries, skipped := subagent.Defined(ctx, t.Files)
		b.Agents, problems = library.Index(entries), append(problems, skipped...)
	}
	return problems
}
