package turn

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/codepapr/codepapr/pkg/internal/config"
	"github.com/codepapr/codepapr/pkg/internal/loop/agent"
	"github.com/codepapr/codepapr/pkg/internal/loop/mcp"
	"github.com/codepapr/codepapr/pkg/internal/loop/tools"
	"github.com/codepapr/codepapr/pkg/internal/tree/shell"
	"github.com/codepapr/codepapr/protocol"
)

const globBytes = `*?[\`

// openedServer is an MCP server that a run has tried to open.
type openedServer struct {
	*mcp.Server
	settings config.MCPServer
	err      error
}

// openServers opens them all at once. Its errors are sentences, and hold no secret.
func (r *Run) openServers(ctx context.Context, pool *mcp.Pool, wanted []config.MCPServer) []openedServer {
	opened := make([]openedServer, len(wanted))
	var opening sync.WaitGroup
	for i, server := range wanted {
		opening.Go(func() {
			launch, err := r.mcpLaunch(server)
			if opened[i].settings = server; err == nil {
				opened[i].Server, err = pool.Open(ctx, launch)
			}
			if err != nil {
				opened[i].err = fmt.Errorf("the MCP server %s of %s cannot be used: %.3000s", server.Name, server.Origin, shell.Mask(err.Error(), r.mcpSecrets()))
			}
		})
	}
	opening.Wait()
	return opened
}

// connectMCP settles the run's MCP tools, at its first turn.
func (r *Run) connectMCP(ctx context.Context) error {
	if r.mcpServers != nil {
		return nil
	}
	wanted := slices.DeleteFunc(slices.Clone(r.Settings.MCPServers), func(server config.MCPServer) bool { return !r.wantsServer(server.Name) })
	opened := r.openServers(ctx, &r.mcpPool, wanted)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	servers := []*mcp.Server{}
	for _, server := range opened {
		switch {
		case server.err != nil && server.settings.Required:
			return requiredFailure(server.err)
		case server.err != nil:
			r.Stream.Warn(server.err.Error())
			continue
		}
		for _, warning := range server.Warnings() {
			r.Stream.Warn(warning)
		}
		servers = append(servers, server.Server)
	}
	r.mcpServers = servers
	return r.checkMCPNames(len(servers) < len(wanted))
}

func requiredFailure(err error) error {
	return protocol.Errorf(protocol.ExitHost, "%v", err).WithHint(`it is required; "codepapr doctor" tries it without a run`)
}

// wantsServer reports whether the run could be offered any tool of a server.
func (r *Run) wantsServer(name string) bool {
	reaches := func(glob, name string) bool {
		return couldMatch(glob, mcp.Prefix(name)) || matchesAny([]string{glob}, mcp.ResourceTool)
	}
	if app := r.app; app != nil && (!app.Network || app.Local == protocol.LocalNone ||
		!slices.ContainsFunc(app.Tools, func(glob string) bool { return reaches(strings.ToLower(glob), strings.ToLower(name)) })) {
		return false
	}
	return len(r.Settings.Tools) == 0 || slices.ContainsFunc(r.Settings.Tools, func(glob string) bool { return reaches(glob, name) })
}

// couldMatch reports whether glob might match a name that begins with prefix.
func couldMatch(glob, prefix string) bool {
	at := strings.IndexAny(glob, globBytes)
	return strings.HasPrefix(glob, prefix) || at >= 0 && strings.HasPrefix(prefix, glob[:at])
}

// awaitsMCP reports whether a name in --tools cannot be checked before the servers have answered.
func (r *Run) awaitsMCP(wanted string) bool {
	return strings.HasPrefix(wanted, "mcp_") || len(r.Settings.MCPServers) > 0 && couldMatch(wanted, "mcp_")
}

// checkMCPNames is the rest of checkToolNames. A name may be that of a server
// that is down, and a glob may be meant for other workspaces too.
func (r *Run) checkMCPNames(someDown bool) error {
	if !slices.ContainsFunc(r.Settings.Tools, r.awaitsMCP) {
		return nil
	}
	var names []string
	for _, tool := range specsOf(slices.Concat(builtInTools(new(tools.Env)), r.clientTools(), r.mcpTools(new(tools.Env)))) {
		names = append(names, tool.Name)
	}
	for _, wanted := range r.Settings.Tools {
		switch {
		case !r.awaitsMCP(wanted) || slices.ContainsFunc(names, func(name string) bool { return matchesAny([]string{wanted}, name) }):
		case someDown || r.app != nil || strings.ContainsAny(wanted, globBytes):
			r.Stream.Warn(fmt.Sprintf("no tool matches %q", wanted))
		default:
			return protocol.Errorf(protocol.ExitUsage, "there is no tool %q", wanted).WithHint(`"codepapr doctor" lists the tools of each MCP server`)
		}
	}
	return nil
}

// mcpTools are those of the run's servers, for the agent of env.
func (r *Run) mcpTools(env *tools.Env) (offered []agent.Tool) {
	if len(r.mcpServers) == 0 {
		return nil
	}
	confirm := func(ctx context.Context, question string) error {
		_, err := env.Ask(ctx, protocol.KindMCPConfirm, protocol.Ask{Question: question})
		return err
	}
	for _, server := range r.mcpServers {
		offered = append(offered, server.Tools(confirm)...)
	}
	if holders := slices.DeleteFunc(slices.Clone(r.mcpServers), func(s *mcp.Server) bool { return !s.HasResources() }); len(holders) > 0 {
		offered = append(offered, mcp.Resources(holders))
	}
	secrets := r.mcpSecrets()
	for i, tool := range r.masking(offered) {
		offered[i].Run = func(ctx context.Context, input json.RawMessage) (agent.Result, error) {
			result, err := tool.Run(ctx, input)
			result.Text = shell.Bounded(shell.Mask(result.Text, secrets), r.Tree.SpillDir())
			return result, err
		}
	}
	return offered
}

// examineMCPServers starts, and ends, each that is set.
func (r *Run) examineMCPServers(ctx context.Context) (findings []protocol.Finding) {
	var pool mcp.Pool
	defer pool.Close()
	for _, server := range r.openServers(ctx, &pool, r.Settings.MCPServers) {
		found := protocol.Finding{Topic: "mcp", Name: server.settings.Name, Status: protocol.FindingWarning}
		switch {
		case server.err == nil:
			var names []string
			for _, tool := range server.Tools(nil) {
				names = append(names, strings.TrimPrefix(tool.Name, mcp.Prefix(found.Name)))
			}
			found.Status = protocol.FindingOK
			found.Detail = strings.TrimSuffix(fmt.Sprintf("over %s, with %d tools: %s", server.settings.Transport, len(names), strings.Join(names, ", ")), ": ")
			r.Settings.Warnings = append(r.Settings.Warnings, server.Warnings()...)
		case server.settings.Required:
			found = finding(found.Topic, found.Name, "", protocol.Errorf(protocol.ExitHost, "%v", server.err))
		default:
			found.Detail = server.err.Error()
		}
		found.Origin = server.settings.Origin
		findings = append(append(findings, found), r.takeWarnings("mcp")...)
	}
	return findings
}
