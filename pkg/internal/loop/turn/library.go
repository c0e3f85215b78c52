package turn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/library"
	"github.com/codepapr/codepapr/protocol"
)

// Expand returns what typed text stands for: for "/name arguments", the
// workspace's template. It needs no Begin. Its error is a *protocol.Error.
func (r *Run) Expand(typed string) (string, error) {
	if !strings.HasPrefix(strings.TrimSpace(typed), "/") {
		return typed, nil
	}
	t, err := r.openTree()
	if err == nil {
		defer t.Close()
		typed, err = library.Library{Files: t.Files}.Expand(context.Background(), typed)
	}
	if err != nil {
		return "", protocol.Errorf(protocol.ExitUsage, "cannot use the template: %v", err).WithHint(`text after "--" is sent as it is`)
	}
	return typed, nil
}

// workerIndexes returns the skills and the user's subagents that the worker is
// told of, and warns of those that are left out.
func (r *Run) workerIndexes(ctx context.Context) (skills, agents []string) {
	skills, agents, problems := r.indexes(ctx, r.wantsTool("skill"), r.wantsTool("task") && r.Settings.ExploreMaxDepth > 0)
	for _, problem := range problems {
		r.Stream.Warn("skipped " + problem.Error())
	}
	return skills, agents
}

func (r *Run) indexes(ctx context.Context, withSkills, withAgents bool) (skills, agents []string, problems []error) {
	if withSkills {
		entries, skipped := library.Library{Files: r.Tree.Files}.All(ctx, library.Skills)
		skills, problems = library.Index(entries), skipped
	}
	if withAgents {
		entries, skipped := r.definedAgents(ctx)
		agents, problems = library.Index(entries), append(problems, skipped...)
	}
	return skills, agents, problems
}

// definedAgents leaves out those that would pass for a built-in agent.
func (r *Run) definedAgents(ctx context.Context) ([]library.Entry, []error) {
	entries, problems := library.Library{Files: r.Tree.Files}.All(ctx, library.Agents)
	entries = slices.DeleteFunc(entries, func(entry library.Entry) bool {
		taken := slices.Contains([]string{"worker", "planner", "verifier", "compactor", explore, mentor, scout}, strings.ToLower(entry.Name))
		if taken {
			problems = append(problems, fmt.Errorf("%s: a built-in agent has that name", entry.Path))
		}
		return taken
	})
	return entries, problems
}
