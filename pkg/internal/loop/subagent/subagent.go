// Package subagent says which subagents an agent can hand work to, and which of
// its tools each of them gets.
package subagent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/library"
	"github.com/codepapr/codepapr/pkg/internal/loop/prompt"
	"github.com/codepapr/codepapr/pkg/internal/loop/tools"
	"github.com/codepapr/codepapr/pkg/internal/loop/toolset"
	"github.com/codepapr/codepapr/pkg/internal/state/workspace"
)

// The built-in subagents.
const (
	explore = "explore"
	mentor  = "mentor"
	scout   = "scout"
)

// Subagent is a built-in subagent or one of the user's, as one parent sees it.
type Subagent struct {
	library.Entry
	// Explores limits it to tools that only read, and not from the web.
	Explores bool

	parent toolset.Set
}

// Defined returns the user's subagents, without those that are named like a built-in agent.
func Defined(ctx context.Context, files *workspace.Files) (entries []library.Entry, problems []error) {
	entries, problems = library.Library{Files: files}.All(ctx, library.Agents)
	entries = slices.DeleteFunc(entries, func(entry library.Entry) bool {
		taken := slices.Contains([]string{"worker", "planner", "verifier", "compactor", explore, mentor, scout}, strings.ToLower(entry.Name))
		if taken {
			problems = append(problems, fmt.Errorf("%s: a built-in agent has that name", entry.Path))
		}
		return taken
	})
	return entries, problems
}

// Find returns the subagent called name, in any letter case, of an agent with
// the tools parent. defined is what Defined returned.
func Find(name string, parent toolset.Set, defined []library.Entry) (Subagent, error) {
	known := []library.Entry{{Name: explore, Body: prompt.Explore, Fast: true}, {Name: mentor, Body: prompt.Mentor, Tools: []string{}}}
	// The scout exists only if there are web tools, and gets no others.
	if web := parent.Where(func(tool tools.Tool) bool { return tool.Web }); len(web) > 0 {
		known = append(known, library.Entry{Name: scout, Body: prompt.Scout, Fast: true, Tools: web.Names()})
	}
	known = append(known, defined...)
	for _, entry := range known {
		if strings.EqualFold(entry.Name, strings.TrimSpace(name)) {
			return Subagent{Entry: entry, Explores: entry.Name == explore, parent: parent}, nil
		}
	}
	return Subagent{}, fmt.Errorf("there is no subagent %.60q; the subagents are %v", name, library.Names(known))
}

// Gets reports whether the subagent is offered a tool. It never gets one that its parent lacks.
func (s Subagent) Gets(tool tools.Tool) bool {
	switch {
	case !s.parent.Has(tool.Name) || tool.WorkerOnly || s.Disallows(tool.Name):
		return false
	case s.Explores:
		return onlyReads(tool) && !tool.Web
	}
	return s.Tools == nil || toolset.Matches(s.Tools, strings.ToLower(tool.Name))
}

// OnlyReads reports whether all of the subagent's tools may run beside other calls.
func (s Subagent) OnlyReads() bool {
	return !slices.ContainsFunc(s.parent, func(tool tools.Tool) bool { return s.Gets(tool) && !onlyReads(tool) })
}

// onlyReads also holds for a tool that delegates, since the next subagent can only have fewer tools.
func onlyReads(tool tools.Tool) bool { return tool.ReadOnly && (tool.Alone == nil || tool.Delegates) }
