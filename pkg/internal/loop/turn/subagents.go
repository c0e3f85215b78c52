package turn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/loop/compact"
	"github.com/codepapr/codepapr/pkg/internal/loop/library"
	"github.com/codepapr/codepapr/pkg/internal/loop/model"
	"github.com/codepapr/codepapr/pkg/internal/loop/prompt"
	"github.com/codepapr/codepapr/pkg/internal/loop/tools"
	"github.com/codepapr/codepapr/pkg/internal/state/bus"
	"github.com/codepapr/codepapr/pkg/internal/state/store"
	"github.com/codepapr/codepapr/protocol"
)

const (
	explore = "explore"
	mentor  = "mentor"

	subagentRounds = 100
)

// member is the worker of a turn, or one of its subagents.
type member struct {
	run    *Run
	env    *tools.Env
	stream *bus.Stream
	depth  int
	tools  []agent.Tool
	// undo is the turn's, or nil.
	undo *undoable
	// defined returns the user's subagents. They stay the same for the turn.
	defined func() ([]library.Entry, []error)
}

// equip returns the worker's tools. If undoable, undo records what they, and
// those of its subagents, change.
func (r *Run) equip(ctx context.Context, env *tools.Env, undo *undoable, undoable bool) []agent.Tool {
	env.SetTodos = func(todos []store.Todo) error { return r.Store.SetTodos(env.SessionID, todos) }
	env.Code, env.Web = r.codeAccess(), r.webAccess(env.SessionID)
	worker := &member{run: r, env: env, stream: r.Stream}
	if undoable {
		worker.undo = undo
	}
	worker.defined = sync.OnceValues(func() ([]library.Entry, []error) { return r.definedAgents(ctx) })
	worker.equip(func(agent.Tool) bool { return true })
	return worker.tools
}

func (m *member) equip(gets func(agent.Tool) bool) {
	m.env.Subagents = m
	m.tools = slices.DeleteFunc(m.run.workerTools(m.env), func(tool agent.Tool) bool {
		return !gets(tool) || tool.Name == "task" && m.depth >= m.run.Settings.ExploreMaxDepth
	})
	if m.undo != nil {
		m.tools = m.undo.watch(m.tools)
	}
}

func (m *member) has(tool string) bool {
	return slices.ContainsFunc(m.tools, func(t agent.Tool) bool { return t.Name == tool })
}

func (m *member) find(name string) (library.Entry, error) {
	known := []library.Entry{{Name: explore, Body: prompt.Explore, Fast: true}, {Name: mentor, Body: prompt.Mentor, Tools: []string{}}}
	named := func(entry library.Entry) bool { return strings.EqualFold(entry.Name, strings.TrimSpace(name)) }
	defined, problems := m.defined()
	known = slices.Concat(known, m.scouts(), defined)
	if at := slices.IndexFunc(known, named); at >= 0 {
		return known[at], nil
	}
	err := fmt.Errorf("there is no subagent %.60q; the subagents are %v", name, library.Names(known))
	if len(problems) > 0 {
		err = fmt.Errorf("%w; skipped %w", err, problems[0])
	}
	return library.Entry{}, err
}

// lends reports whether a subagent of m gets a tool.
func (m *member) lends(to library.Entry, tool agent.Tool) bool {
	switch {
	case !m.has(tool.Name) || tool.Name == "todo": // the list is the worker's
		return false
	case to.Name == explore:
		return onlyReads(tool) && !slices.Contains(webTools(), tool.Name)
	}
	return to.Tools == nil || matchesAny(to.Tools, strings.ToLower(tool.Name))
}

// onlyReads holds for task, as a subagent hands on no tool that it lacks.
func onlyReads(tool agent.Tool) bool {
	return tool.ReadOnly && (tool.Alone == nil || tool.Name == "task")
}

// OnlyReads implements tools.Subagents.
func (m *member) OnlyReads(name string) bool {
	subagent, err := m.find(name)
	return err == nil && !slices.ContainsFunc(m.tools, func(tool agent.Tool) bool { return m.lends(subagent, tool) && !onlyReads(tool) })
}

// Run implements tools.Subagents.
func (m *member) Run(ctx context.Context, name, brief string) (agent.Result, error) {
	r := m.run
	subagent, err := m.find(name)
	if err != nil {
		return agent.Result{}, err
	}
	child, env, conversation := *m, *m.env, new(compact.Conversation)
	child.env, child.depth, child.stream = &env, m.depth+1, m.stream.ForSubagent(subagent.Name, agent.CallOf(ctx).ID)
	defer child.stream.Flush()
	env.Ask = r.askingEnv(env.Shell, child.stream).Ask
	env.Untrusted = func() bool { return m.env.Untrusted() || conversation.Untrusted() }
	env.Code.NoRename = env.Code.NoRename || subagent.Name == explore
	child.equip(func(tool agent.Tool) bool { return m.lends(subagent, tool) })

	asked := r.worker
	if subagent.Fast {
		asked = r.fast
	}
	loop := agent.Agent{Name: subagent.Name, Tools: child.tools, MaxRounds: subagentRounds}
	answer, err := r.converse(ctx, loop, asked, child.stream, child.system(ctx, subagent), brief, conversation)
	switch {
	case stuck(err):
		err = fmt.Errorf("the subagent %s did not finish: %w", subagent.Name, err)
	case err != nil:
		err = &agent.Fatal{Err: err}
	}
	return agent.Result{Text: answer, Untrusted: conversation.Untrusted()}, err
}

func (m *member) system(ctx context.Context, subagent library.Entry) string {
	r := m.run
	b := prompt.Bootstrap{Root: r.Root, Dir: r.Tree.Caller.Dir, Guides: r.guides(ctx), Persona: r.Settings.System}
	// What is broken was warned of when the worker was told of these.
	b.Skills, b.Agents, _ = r.indexes(ctx, m.has("skill"), m.has("task"))
	return validText(strings.TrimSpace(subagent.Body) + "\n" + b.String())
}

// stuck tells a failure that the parent can work around from one that ends the
// run, such as a budget or a server that is down.
func stuck(err error) bool {
	if failure, ok := errors.AsType[*model.Error](err); ok && failure.Kind == model.KindOverflow {
		return true
	}
	tooLong, ok := errors.AsType[*protocol.Error](err)
	return gaveUp(err) || ok && tooLong.ExitCode == protocol.ExitUsage
}
