package turn

import (
	"context"
	"slices"
	"strings"

	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/loop/model"
	"github.com/codepapr/codepapr/pkg/internal/loop/tools"
	"github.com/codepapr/codepapr/pkg/internal/state/bus"
	"github.com/codepapr/codepapr/pkg/internal/tree"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
	"github.com/codepapr/codepapr/protocol"
)

// Names in --tools that stand for a set.
const (
	toolsMinimal = "minimal"
	toolsNone    = "none"
)

// toolEnv is for an agent that may not ask the user.
func (r *Run) toolEnv(t *tree.Tree, commands *shell.Shell) *tools.Env {
	return &tools.Env{Files: t.Files, Shell: commands, Vars: t.Caller.Env, Memory: r.memoryAccess()}
}

// askingEnv is for an agent whose requests appear on stream.
func (r *Run) askingEnv(commands *shell.Shell, stream *bus.Stream) *tools.Env {
	env := r.toolEnv(r.Tree, commands)
	env.Ask = func(ctx context.Context, kind string, ask protocol.Ask) (string, error) {
		return r.ask(ctx, stream, kind, ask)
	}
	return env
}

func fileTools(env *tools.Env, makers ...func(*tools.Env) agent.Tool) []agent.Tool {
	made := make([]agent.Tool, len(makers))
	for i, maker := range makers {
		made[i] = tools.Reaching(env, maker)
	}
	return made
}

// readingTools are all that the planner and the verifier may look with.
func readingTools(env *tools.Env) []agent.Tool {
	return fileTools(env, tools.Read, tools.List, tools.Grep, tools.Glob)
}

// builtInTools are all that a worker can be offered.
func builtInTools(env *tools.Env) []agent.Tool {
	return slices.Concat(readingTools(env), fileTools(env, tools.Write, tools.Edit, tools.Patch), []agent.Tool{
		tools.Bash(env), tools.Job(env), tools.Question(env), tools.Memory(env),
		tools.Todo(env), tools.Skill(env), tools.Task(env), tools.LSP(env),
		tools.Browser(env), tools.WebFetch(env), tools.WebSearch(env),
	})
}

// workerTools are those that the mode and --tools leave.
func (r *Run) workerTools(env *tools.Env) []agent.Tool {
	return slices.DeleteFunc(slices.Concat(r.masking(tools.Diagnosing(env, builtInTools(env))), r.clientTools(), r.mcpTools(env)), func(tool agent.Tool) bool {
		return !r.wantsTool(tool.Name) || !tool.ReadOnly && r.Settings.Mode != protocol.ModeAgent
	})
}

func (r *Run) wantsTool(name string) bool {
	if name == tools.MemoryName && r.Settings.NoMemory || !r.appAllows(name) || r.lacksWebTool(name) {
		return false
	}
	wanted := r.Settings.Tools
	return len(wanted) == 0 || matchesAny(wanted, name) ||
		slices.Contains(wanted, toolsMinimal) && slices.Contains([]string{"read", "write", "edit", "bash"}, name)
}

// checkToolNames refuses a name in --tools that is a slip of the pen.
func (r *Run) checkToolNames() error {
	if len(r.Settings.Tools) == 0 {
		return nil
	}
	var names []string
	for _, tool := range specsOf(slices.Concat(builtInTools(new(tools.Env)), r.clientTools())) {
		names = append(names, tool.Name)
	}
	for _, wanted := range r.Settings.Tools {
		matches := func(name string) bool { return matchesAny([]string{wanted}, name) }
		if wanted != toolsMinimal && wanted != toolsNone && !r.awaitsMCP(wanted) && !slices.ContainsFunc(names, matches) {
			return protocol.Errorf(protocol.ExitUsage, "there is no tool %q", wanted).
				WithHint("the tools are %s; or write %s or %s", strings.Join(names, ", "), toolsMinimal, toolsNone)
		}
	}
	return nil
}

// specsOf sorts by name, so that the same tools are the same bytes.
func specsOf(offered []agent.Tool) []model.ToolSpec {
	specs := make([]model.ToolSpec, len(offered))
	for i, tool := range offered {
		specs[i] = tool.ToolSpec
	}
	slices.SortFunc(specs, func(a, b model.ToolSpec) int { return strings.Compare(a.Name, b.Name) })
	return specs
}
